// A whole edit through both official TypeScript clients: node edit.ts URL TOKEN
import assert from "node:assert/strict";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { Client as OlderClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport as OlderTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

type Json = Record<string, unknown>;

interface Tools {
  listTools(): Promise<{ tools: unknown[] }>;
  callTool(call: { name: string; arguments: Json }): Promise<Json>;
  close(): Promise<void>;
}

// Once they have listed the tools, both clients check each reply against its output schema.
async function edit(client: Tools, name: string): Promise<void> {
  assert.equal((await client.listTools()).tools.length, 20);
  const call = async (tool: string, input: Json): Promise<Json> => {
    const result = await client.callTool({ name: tool, arguments: input });
    assert.ok(!result.isError, JSON.stringify(result.content));
    return result.structuredContent as Json;
  };
  const { sessionId } = await call("project_open", { path: "subtitles.kdenlive" });
  const { sourceId } = await call("project_import_audio", { sessionId, expectedRevision: 0, path: "music.ogg" });
  const operations = [
    { type: "insert_audio_clip", trackId: "A2", sourceId, at: 0, sourceIn: 0, sourceOut: 250, as: "music" },
    { type: "set_clip_audio", clipId: "$music", gainDb: -6, fadeOutFrames: 25 },
    { type: "ripple_delete", ranges: [{ start: 25, end: 50 }] },
  ];
  assert.equal((await call("timeline_apply", { sessionId, expectedRevision: 1, operations })).duration, 225);
  const stale = await client.callTool({ name: "timeline_apply", arguments: { sessionId, expectedRevision: 1, operations } });
  assert.ok(stale.isError && JSON.stringify(stale.content).includes("REVISION_CONFLICT"));
  const picture = await client.callTool({ name: "timeline_view", arguments: { sessionId, kind: "timeline" } });
  assert.equal((picture.content as Json[])[0]?.mimeType, "image/png");
  for (const tool of ["project_info", "project_validate", "project_history", "transcript_read"]) {
    assert.equal((await call(tool, { sessionId })).revision, 2);
  }
  assert.equal((await call("timeline_analyze", { sessionId, kind: "loudness", trackId: "A2" })).count, 2);
  assert.deepEqual((await call("project_save_as", { sessionId, expectedRevision: 2, path: `${name}.kdenlive` })).warnings, []);
  assert.deepEqual(await call("project_close", { sessionId }), { closed: true });
  await client.close();
  console.log(`${name}: a whole edit works`);
}

const url = new URL(process.argv[2] ?? "");
const options = { requestInit: { headers: { Authorization: `Bearer ${process.argv[3]}` } } };
const [client, older] = [new Client({ name: "test", version: "1" }), new OlderClient({ name: "test", version: "1" })];
await client.connect(new StreamableHTTPClientTransport(url, options));
await edit(client, "typescript-2");
await older.connect(new OlderTransport(url, options));
await edit(older, "typescript-1");
