// @ts-check
// Drives zettcode with the official client: node acp_client.mjs NODE_MODULES PROGRAM WORKSPACE
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { Readable, Writable } from "node:stream";
import { pathToFileURL } from "node:url";

/** @import { ClientContext, RequestPermissionRequest, RequestPermissionResponse, SessionUpdate } from "@agentclientprotocol/sdk" */

const [modules, program, cwd] = process.argv.slice(2);
const entry = createRequire(resolve(modules)).resolve("@agentclientprotocol/sdk");
/** @type {typeof import("@agentclientprotocol/sdk")} */
const acp = await import(pathToFileURL(entry).href);
const { session } = acp.methods.agent;

/** @type {SessionUpdate[]} */
let updates = [];
/** @type {(request: RequestPermissionRequest, withdrawn: AbortSignal) => Promise<RequestPermissionResponse>} */
let onPermission = async () => assert.fail("no request was expected");

/**
 * Starts the program, works with it, and expects a clean exit once its stdin is closed.
 * @template T
 * @param {(agent: ClientContext) => Promise<T>} work
 * @returns {Promise<T>}
 */
async function withProgram(work) {
  const child = spawn(program, ["acp", "--permission", "ask"], { stdio: ["pipe", "pipe", "inherit"] });
  const exited = once(child, "exit");
  const output = /** @type {ReadableStream<Uint8Array>} */ (Readable.toWeb(child.stdout));
  const result = await acp
    .client({ name: "test" })
    .onNotification(acp.methods.client.session.update, ({ params }) => void updates.push(params.update))
    .onRequest(acp.methods.client.session.requestPermission, ({ params, signal }) => onPermission(params, signal))
    .connectWith(acp.ndJsonStream(Writable.toWeb(child.stdin), output), async (agent) => {
      const hello = await agent.request(acp.methods.agent.initialize, { protocolVersion: acp.PROTOCOL_VERSION });
      assert.equal(hello.protocolVersion, 1);
      assert.equal(hello.agentCapabilities?.loadSession, true);
      return work(agent);
    });
  child.stdin.end();
  assert.deepEqual(await exited, [0, null]);
  return result;
}

/**
 * @param {ClientContext} agent
 * @param {string} sessionId
 * @param {string} text
 * @returns {Promise<string>} the stop reason
 */
async function prompt(agent, sessionId, text) {
  updates = [];
  return (await agent.request(session.prompt, { sessionId, prompt: [{ type: "text", text }] })).stopReason;
}

/**
 * @param {"user_message_chunk" | "agent_message_chunk" | "agent_thought_chunk"} kind
 * @returns {string}
 */
function said(kind) {
  return updates.map((u) => (u.sessionUpdate === kind && u.content.type === "text" ? u.content.text : "")).join("");
}

/** @returns {void} */
function expectDiff() {
  const content = updates.flatMap((u) => (u.sessionUpdate === "tool_call_update" && u.content) || []);
  assert.deepEqual(
    content.filter((item) => item.type === "diff"),
    [{ type: "diff", path: join(cwd, "greeting.txt"), oldText: "hello\n", newText: "goodbye\n" }],
  );
}

const sessionId = await withProgram(async (agent) => {
  const { sessionId, modes, configOptions } = await agent.request(session.new, { cwd, mcpServers: [] });
  assert.equal(modes?.currentModeId, "ask");
  assert.deepEqual(configOptions?.map((option) => option.category), ["mode", "model", "thought_level"]);

  assert.equal(await prompt(agent, sessionId, "Greet."), "end_turn");
  assert.equal(said("agent_thought_chunk"), "A greeting.");
  assert.equal(said("agent_message_chunk"), "Hello.");

  assert.equal(await prompt(agent, sessionId, "Edit."), "end_turn");
  expectDiff();

  onPermission = async ({ toolCall, options }) => {
    assert.ok(updates.some((u) => u.sessionUpdate === "tool_call" && u.toolCallId === toolCall.toolCallId));
    const allow = options.find((option) => option.kind === "allow_once") ?? assert.fail("nothing allows it once");
    return { outcome: { outcome: "selected", optionId: allow.optionId } };
  };
  assert.equal(await prompt(agent, sessionId, "Run."), "end_turn");

  const withdrawn = new Promise((done) => {
    onPermission = async (_, signal) => {
      await Promise.all([once(signal, "abort"), agent.notify(session.cancel, { sessionId })]);
      done(undefined);
      return { outcome: { outcome: "cancelled" } };
    };
  });
  assert.equal(await prompt(agent, sessionId, "Cancel."), "cancelled");
  await withdrawn;

  assert.equal(await prompt(agent, sessionId, "Read."), "end_turn");
  return sessionId;
});

await withProgram(async (agent) => {
  const { sessions } = await agent.request(session.list, { cwd });
  assert.deepEqual(sessions.map((info) => info.sessionId), [sessionId]);
  await assert.rejects(agent.request(session.load, { sessionId: "unknown", cwd, mcpServers: [] }), { code: -32002 });

  updates = [];
  await agent.request(session.load, { sessionId, cwd, mcpServers: [] });
  assert.equal(said("user_message_chunk"), "Greet.Edit.Run.Cancel.Read.");
  assert.equal(said("agent_message_chunk"), "Hello.Edited.Ran.Read.");
  assert.equal(new Set(updates.flatMap((u) => (u.sessionUpdate === "tool_call" ? u.toolCallId : []))).size, 304);
  assert.ok(updates.some((u) => u.sessionUpdate === "plan" && u.entries[0].content === "Greet"));
  expectDiff();

  assert.equal(await prompt(agent, sessionId, "Go on."), "end_turn");
  assert.equal(said("agent_message_chunk"), "Still here.");
});

console.log("passed");
