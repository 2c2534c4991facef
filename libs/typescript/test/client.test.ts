import assert from "node:assert/strict";
import { test } from "node:test";
import { errors, type Knowledge } from "memhouse-client";
import { all, connect, setup, transcript } from "./stack.js";

const session_id = "chat";
const statements = (facts: Knowledge[]) => facts.map((fact) => fact.statement);

test("what a person says is found, explained, corrected and forgotten, by them alone", async () => {
  const memory = connect({ peer_key: "orla", peer_name: "Orla" });
  const said = await memory.ingest("I keep bees.", { session_id });
  const [fact] = (await memory.wait(said)).knowledge;
  assert.equal(fact?.statement, "Orla keeps bees.");

  const found = await memory.search("bees", { types: ["knowledge"] });
  assert.equal(found.candidates[0]?.id, fact.id);
  assert.match((await memory.context("Any hobbies?")).text, /Orla keeps bees/);
  assert.equal((await memory.explain(fact.id)).sources[0]?.message_id, said.message_id);
  const { answer, citations } = await memory.ask("Who keeps bees?");
  assert.match(answer, /^Orla does\./);
  assert.deepEqual(citations[0]?.source_message_ids, [said.message_id]);
  assert.equal((await memory.ask("Who keeps bees?", { peer_key: "bram" })).answered, false);
  assert.equal((await memory.statement(fact.id)).statement, fact.statement);
  assert.equal((await memory.messageStatus(said.message_id)).knowledge[0]?.id, fact.id);
  assert.equal(await memory.nextQuestion({ session_id }), null);
  assert.deepEqual((await memory.search("bees", { peer_key: "bram" })).candidates, []);
  assert.equal((await memory.context({ peer_key: "bram" })).text, "");
  await assert.rejects(memory.explain(fact.id, { peer_key: "bram" }), errors.NotFound);
  await assert.rejects(memory.answerQuestion(fact.id, said.message_id), errors.NotFound);

  const corrected = await memory.correct(fact.id, "Orla keeps hens.");
  const history = (await memory.history(corrected.id)).map((entry) => entry.knowledge);
  assert.deepEqual(statements(history), ["Orla keeps bees.", "Orla keeps hens."]);
  assert.ok((await all(memory.timeline())).some((entry) => entry.knowledge.id === corrected.id));
  await memory.forget(corrected.id);
  assert.deepEqual(await all(memory.knowledge()), []);
});

test("add takes each framework's messages, and a repeat stores nothing twice", async () => {
  const memory = connect();
  const serialised = {
    lc: 1,
    type: "constructor",
    id: ["langchain_core", "messages", "AIMessage"],
  };
  const image = { type: "image", image: new Uint8Array(2 ** 24) };
  const messages = [
    { role: "developer", content: "Be brief." },
    { type: "system", data: { content: "Be kind." } },
    { role: "user", content: [{ type: "text", text: "I keep bees." }, image], unheard_of: 1 },
    {
      role: "assistant",
      content: null,
      tool_calls: [{ function: { name: "f", arguments: "{}" } }],
    },
    { role: "user", content: [{ type: "tool_result", tool_use_id: "1", content: "done" }] },
    { type: "function_call_output", call_id: "1", output: "again" },
    { toJSON: () => ({ ...serialised, kwargs: { content: "Noted.", metadata: { a: {} } } }) },
    { id: "1", role: "user", parts: [{ type: "text", text: "Thanks" }], metadata: { a: [] } },
    ["ai", "Welcome."],
    { ...serialised, kwargs: { content_blocks: [{ type: "text", text: "Any time." }] } },
    { role: "assistant", content: "" },
    "Bye",
  ];
  const options = { session_id, peer_key: "orla", peer_name: "Orla", request_id: "turn-1" };

  const added = await memory.add(messages, options);

  assert.deepEqual(await memory.add(messages, options), added);
  assert.deepEqual(await transcript(memory, "orla"), [
    "user: I keep bees.",
    "assistant: [tool call] f({})",
    "tool: done",
    "tool: again",
    "assistant: Noted.",
    "user: Thanks",
    "assistant: Welcome.",
    "assistant: Any time.",
    "user: Bye",
  ]);
  assert.equal(added.message_ids.length, messages.length);
  assert.deepEqual(statements((await memory.wait(added)).knowledge), ["Orla keeps bees."]);
  assert.deepEqual(await transcript(memory, "bram"), []);
});

test("add takes one message or none, and refuses what it cannot attribute", async () => {
  const memory = connect({ peer_key: "orla" });
  await memory.add("Hello", { session_id });
  await memory.add({ role: "system", content: "Be brief." }, { session_id, keep_system: true });
  await memory.add({ role: "ai", content: "Hi" }, { session_id });
  assert.equal((await memory.wait(await memory.add([], { session_id }))).status, "completed");
  const skipped = await memory.ingest(null, { session_id, role: "assistant" });
  assert.equal((await memory.wait(skipped)).status, "completed");

  for (const message of [
    { content: "A delta" },
    { role: "user", content: "Hi", peerKey: "bram" },
    { role: "user", content: "Hi", peer_key: undefined },
    { role: "narrator", content: "Hi" },
  ]) {
    await assert.rejects(memory.add(message, { session_id }), errors.InvalidArgument);
  }
  const expected = ["user: Hello", "system: Be brief.", "assistant: Hi"];
  assert.deepEqual(await transcript(memory, "orla"), expected);
});

test("a client that has acted for another person does not guess whom a reply is for", async () => {
  const memory = connect({ peer_key: "maya" });
  await memory.ingest("Hello", { session_id });
  await memory.ingest("Hi Maya", { session_id, role: "assistant" });
  await memory.ingest("Hello", { session_id, peer_key: "bram" });

  const reply = memory.ingest("For whom?", { session_id, role: "assistant" });

  await assert.rejects(reply, { code: "invalid_argument", field: "with_peer_key" });
  assert.deepEqual(await transcript(memory, "maya"), ["user: Hello", "assistant: Hi Maya"]);
});

test("lists are read page by page, with filters", async () => {
  const memory = connect({ peer_key: "a/b ?&é" });
  const turns = [1, 2, 3, 4, 5].map((day) => ({
    content: `Day ${day}`,
    session_id: day < 5 ? session_id : "other",
    occurred_at: new Date(Date.UTC(2025, 0, day)),
    metadata: { odd: day % 2 === 1 },
  }));
  const batch = await memory.ingestBatch(turns);
  assert.equal((await memory.wait(batch.message_ids[0] ?? "")).status, "completed");
  const days = async (options: Parameters<typeof memory.messages>[1]) =>
    (await all(memory.messages(session_id, options))).map((each) => each.content.at(-1)).join("");

  assert.equal(await days({ page_size: 3 }), "1234");
  assert.equal(await days({ page_size: 1, filter: { metadata: { odd: true } } }), "13");
  assert.equal(await days({ newest_first: true, filter: { since: new Date("2025-01-03") } }), "43");
  const sessions = await all(memory.sessions({ page_size: 1 }));
  assert.deepEqual(sessions.map((each) => each.message_count).sort(), [1, 4]);
  const admin = connect({ key: setup.admin_key });
  const renamed = await admin.updatePeer("a/b ?&é", { name: "Abe" });
  assert.equal(renamed.name, "Abe");
});

test("a document is uploaded from a File or from bytes, and is its uploader's", async () => {
  const memory = connect({ peer_key: "orla" });
  const file = new File(["The hive is blue."], 'né "1".txt');
  const uploaded = await memory.addDocument(file, { tags: ["a,b"], metadata: { n: 1 } });
  assert.equal((await memory.wait(uploaded)).status, "completed");
  const bytes = new TextEncoder().encode("..The hive is blue.").subarray(2);
  const again = { key: file.name, tags: ["a,b"], metadata: { n: 1 } };
  assert.equal((await memory.addDocument(bytes, again)).status, "unchanged");

  const listed = await all(memory.documents({ filter: { tags: ["a,b"] } }));
  assert.deepEqual(
    listed.map((each) => each.key),
    [file.name],
  );
  assert.deepEqual(await all(memory.documents({ peer_key: "bram" })), []);
  assert.equal((await memory.document(uploaded.document_id)).key, file.name);
  assert.deepEqual(await memory.downloadDocument(uploaded.document_id), bytes);
  const restored = await memory.restoreDocument(uploaded.document_id);
  assert.equal((await memory.wait(restored)).status, "completed");
  const asBram = memory.downloadDocument(uploaded.document_id, { peer_key: "bram" });
  await assert.rejects(asBram, errors.NotFound);
  await assert.rejects(memory.addDocument(bytes), { field: "key" });
  // @ts-expect-error: a path is not a file
  await assert.rejects(memory.addDocument("notes.txt"), { field: "file" });
  await memory.deleteDocument(uploaded.document_id);
  assert.deepEqual((await memory.search("hive")).candidates, []);
});

test("an admin shares a scope and erases", async () => {
  const admin = connect({ key: setup.admin_key });
  const memory = connect({ scope_path: admin.scope_path, peer_key: "orla", peer_name: "Orla" });
  assert.equal((await admin.shareScope(admin.scope_path)).scopes, 1);
  const note = await memory.remember("The office opens at nine.");
  const seenByBram = async () => statements(await all(memory.knowledge({ peer_key: "bram" })));
  assert.deepEqual(await seenByBram(), [note.statement]);
  await memory.makePrivate(note.id);
  assert.deepEqual(await seenByBram(), []);
  assert.equal((await admin.unshareScope(admin.scope_path)).scopes, 1);

  const { message_id } = await memory.ingest("Hello", { session_id });
  await assert.rejects(memory.erase({ message_id }), errors.PermissionDenied);
  const preview = await admin.erase({ message_id, preview: true });
  await assert.rejects(admin.wait(preview), { field: "accepted" });
  const { erasure_id } = await admin.wait(await admin.erase({ message_id }));
  assert.equal((await admin.erasure(erasure_id)).receipt.counts.messages, 1);
  assert.ok((await all(admin.erasures())).some((each) => each.id === erasure_id));
});

test("wait gives up on a message that stays pending", async () => {
  const memory = connect({ peer_key: "orla" });
  const said = await memory.ingest("The model never answers this.", { session_id });
  await assert.rejects(memory.wait(said, { seconds: 0.05 }), errors.DeadlineExceeded);
  await assert.rejects(memory.wait(said, { peer_key: "bram" }), errors.NotFound);
});

test("a missing user id is refused, and never replaced by the default", async () => {
  const memory = connect({ peer_key: "orla" });
  const user = {};
  for (const id of [undefined, null, "", " ", 7, "undefined", `${user}`]) {
    const peer_key = id as string;
    const refused = { name: "InvalidArgument", field: "peer_key" };
    assert.throws(() => connect({ peer_key }), refused);
    for (const call of [
      () => memory.add("Hello", { session_id, peer_key }),
      () => memory.ingest("Hello", { session_id, peer_key }),
      () => memory.ingestBatch([{ content: "Hello", session_id, peer_key }]),
      () => memory.remember("Hello", { peer_key }),
      () => memory.addDocument(new Blob(["Hello"]), { key: "a.txt", peer_key }),
      () => memory.search("Hello", { peer_key }),
      () => memory.context("Hello", { peer_key }),
      () => memory.context({ peer_key }),
      () => memory.wait("some-id", { peer_key }),
      () => memory.sessions({ peer_key }).next(),
      () => memory.call("Search", { query: "Hello", scope_path: "/", peer_key }),
    ]) {
      await assert.rejects(call, refused);
    }
    const reply = { session_id, role: "assistant", with_peer_key: peer_key } as const;
    await assert.rejects(memory.ingest("Hello", reply), { field: "with_peer_key" });
  }
  assert.deepEqual(await all(memory.sessions()), []);
});

test("mistakes that the types catch are also refused when run", async () => {
  const memory = connect({ peer_key: "orla" });
  // @ts-expect-error: a misspelt option
  assert.throws(() => connect({ peerKey: "bram" }), { field: "peerKey" });
  for (const call of [
    // @ts-expect-error: an id that may be missing
    () => memory.search("bees", { peer_key: undefined }),
    // @ts-expect-error: a misspelt field
    () => memory.search("bees", { peerKey: "bram" }),
    // @ts-expect-error: the same in a query string
    () => memory.knowledge({ peerKey: "bram" }).next(),
    // @ts-expect-error: the same for add
    () => memory.add("Hello", { session_id, userId: "bram" }),
    // @ts-expect-error: an id in place of the options
    () => memory.context("bees", "bram"),
    // @ts-expect-error: no session
    () => memory.ingest("Hello", {}),
    // @ts-expect-error: no such RPC
    () => memory.call("toString"),
    // @ts-expect-error: an RPC that downloads
    () => memory.call("ExportAccount"),
    // @ts-expect-error: a required field is missing
    () => memory.call("Search"),
  ]) {
    await assert.rejects(call, errors.InvalidArgument);
  }
});

test("values that JSON or a URL would change are refused", async () => {
  const memory = connect({ peer_key: "orla" });
  const filter = { metadata: { customer: undefined as unknown as string } };
  await assert.rejects(memory.search("bees", { filter }), { field: "filter.metadata" });
  await assert.rejects(memory.knowledge({ filter }).next(), { field: "filter.metadata" });
  await assert.rejects(memory.search("bees", { as_of: new Date("no") }), { field: "as_of" });
  await assert.rejects(memory.explain(".."), { field: "knowledge_id" });
  await memory.ingest("Half an emoji \ud83d", { session_id });
  assert.deepEqual(await transcript(memory, "orla"), ["user: Half an emoji \ufffd"]);
});

test("what is too large is refused, and without being sent if it is far too large", async () => {
  const tooLong = connect().ingest("x".repeat(2 ** 20 + 1), { session_id });
  await assert.rejects(tooLong, { name: "TooLarge", field: "content" });

  const offline = connect({ fetch: () => assert.fail(), retrySeconds: 0 });
  await assert.rejects(offline.ingest("x".repeat(2 ** 24), { session_id }), errors.TooLarge);
  const file = new File(Array(101).fill(new Blob([new Uint8Array(2 ** 20)])), "large.txt");
  await assert.rejects(offline.addDocument(file), { name: "TooLarge", field: "file" });
});
