use super::*;
use crate::error::Code;

fn parse(xml: &str) -> crate::error::Result<std::sync::Arc<Document>> {
    Document::parse(xml.to_owned(), XmlLimits::default())
}

fn check(before: &str, change: impl FnOnce(&mut Element), after: &str) {
    let document = parse(before).unwrap();
    let mut root = document.root().to_element();
    change(&mut root);
    let written = document.write(&root);
    assert_eq!(*written.text, after);
    assert_eq!(Document::parse(written, XmlLimits::default()).unwrap().spans, parse(after).unwrap().spans);
}

#[test]
fn what_the_reference_parser_refuses_is_refused() {
    for xml in [
        "",
        "text",
        "<a>",
        "</a>",
        "<a></b>",
        "<a><b></a></b>",
        "<a/><a/>",
        "<a/>text",
        "<a b=1/>",
        "<a b='1' b='2'/>",
        "<a b='<'/>",
        "<a b='1'c='2'/>",
        "<a>&</a>",
        "<a>&b;</a>",
        "<a b='&#0;'/>",
        "<a>&#xD800;</a>",
        "<a>\u{1}</a>",
        "<a><!-- -- --></a>",
        "<a><![CDATA[</a>",
        "<1/>",
        "<a b/>",
        "<a></a b='1'>",
        "<a>]]></a>",
    ] {
        let reference = ::xml::ParserConfig::new().allow_multiple_root_elements(false).create_reader(xml.as_bytes());
        assert!(reference.into_iter().any(|event| event.is_err()), "{xml}");
        assert_eq!(parse(xml).map(drop).map_err(|error| error.code), Err(Code::InvalidXml), "{xml}");
    }
}

#[test]
fn text_is_decoded() {
    let document =
        parse("<a b = 'x&quot;\r\n&#10;=\"' c=\"\">1&lt;<!-- > -->\r\n<![CDATA[&lt;]]><?p > ?>&#x41;</a>").unwrap();
    assert_eq!(document.root().attributes().collect::<Vec<_>>(), [("b", "x\" \n=\"".into()), ("c", "".into())]);
    assert_eq!(document.root().text(), "1<\n&lt;A");
}

#[test]
fn an_attribute_changes_in_place() {
    check(
        "<?xml version='1.0'?>\n<a  b='1'\tc='&#65;' />\n",
        |a| a.set_attribute("b", "'<"),
        "<?xml version='1.0'?>\n<a  b='&apos;&lt;'\tc='&#65;' />\n",
    );
    check("<a b='&#65;'></a>", |a| a.set_attribute("b", "A"), "<a b='&#65;'></a>");
    check("<a b='1' c='2'/>", |a| a.remove_attribute("b"), "<a c='2'/>");
}

#[test]
fn new_lines_end_as_the_files_do() {
    let add = |a: &mut Element| a.children_mut().push(Element::new("c").with_text("1\n2\r"));
    check("<a>\r\n <b/>\r\n</a>", add, "<a>\r\n <b/>\r\n <c>1\r\n2&#13;</c>\r\n</a>");
}

#[test]
fn comments_stay_beside_their_neighbours() {
    let keep_last = |a: &mut Element| {
        let last = a.node().children_named("b").last().unwrap().to_element();
        a.replace_children(|child| child.is("b"), vec![last, Element::new("b")], &[]);
    };
    check("<a><p/><b n='1'/><!--2--><b n='2'/><q/></a>", keep_last, "<a><p/><!--2--><b n='2'/>\n <b/><q/></a>");
}

#[test]
fn copies_keep_their_index_wherever_they_go() {
    let rearrange = |a: &mut Element| {
        let inner = a.node().children().next().unwrap().children().last().unwrap().to_element();
        let children = a.children_mut();
        children.splice(..1, [inner]);
        children.push(children[1].clone());
    };
    check(
        "<a><b> <c>é</c></b>\n<d e='&lt;'><f/></d><!--g--></a>",
        rearrange,
        "<a> <c>é</c>\n<d e='&lt;'><f/></d><!--g-->\n<d e='&lt;'><f/></d></a>",
    );
}
