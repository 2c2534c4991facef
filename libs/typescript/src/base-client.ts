/** What the client's methods share: settings, default fields, retries and pagination. */

import { addressees, type Envelope, isReply } from "./addressees.js";
import { find } from "./discovery.js";
import { encode } from "./encoding.js";
import { InvalidArgument, MemhouseError } from "./errors.js";
import { roleOf } from "./framework-messages.js";
import { ROUTES } from "./generated/routes.js";
import type { CallOptions, DownloadRpc, Item, Json, Result, Route, Rpc } from "./operations.js";
import { callWithRetries, withRequestIds } from "./retries.js";
import { Transport } from "./transport.js";
import {
  refuseEmpty,
  refuseEmptyPeers,
  refuseUnknown,
  requireObject,
  requireSeconds,
} from "./validation.js";

const PAGE_SIZE = 200; // the most that every list allows
const READY: Route = {
  verb: "GET",
  path: "/api/ready",
  payload: "query",
  timeoutSeconds: 0,
  idempotent: true,
};

export interface ClientOptions {
  /** The gateway's URL. By default MEMHOUSE_URL, or else that of `memhouse up`. */
  address?: string | undefined;
  /** An API key, or a person's token. By default MEMHOUSE_API_KEY, or that of `memhouse up`. */
  key?: string | undefined;
  /** Makes the default key MEMHOUSE_ADMIN_KEY, or the admin key of `memhouse up`. */
  admin?: boolean | undefined;
  /** For the calls that do not give their own. "/" by default. */
  scope_path?: string | undefined;
  /** For the calls that do not give their own. */
  peer_key?: string;
  peer_name?: string | undefined;
  /** For how long a call is tried again, when that is safe. 10 by default. */
  retrySeconds?: number | undefined;
  /** Replaces the global `fetch`, for example to use a proxy. */
  fetch?: typeof fetch | undefined;
}

const CLIENT_OPTIONS = [
  "address",
  "key",
  "admin",
  "scope_path",
  "peer_key",
  "peer_name",
  "retrySeconds",
  "fetch",
] satisfies (keyof ClientOptions)[];

type Addressed = Envelope & { peer_name?: string | undefined };

export abstract class BaseClient {
  /** The scope of the calls that do not give their own. */
  readonly scope_path: string;
  readonly #transport: Transport;
  readonly #peerKey: string | undefined;
  readonly #peerName: string | undefined;
  readonly #retrySeconds: number;
  #hasSeveralPeers = false;

  constructor(options: ClientOptions = {}) {
    refuseUnknown(options, CLIENT_OPTIONS);
    refuseEmptyPeers(options);
    refuseEmpty({ address: options.address, key: options.key });
    this.scope_path = options.scope_path ?? "/";
    this.#peerKey = options.peer_key;
    this.#peerName = options.peer_name;
    this.#retrySeconds = options.retrySeconds ?? 10;
    requireSeconds(this.#retrySeconds, "retrySeconds");
    const { address, key } = find(options.address, options.key, options.admin ?? false);
    this.#transport = new Transport(address, key, options.fetch);
  }

  /** Makes a call with the caller's `options` and the method's `own` fields. */
  protected async request<Name extends Rpc>(
    rpc: Name,
    options: object,
    own: object = {},
  ): Promise<Result<Name>> {
    if (!Object.hasOwn(ROUTES, rpc) || "downloads" in ROUTES[rpc]) {
      const message = "There is no such RPC, or it streams a file. See the OpenAPI document.";
      throw new InvalidArgument(message, "rpc");
    }
    return (await this.#send(rpc, options, own)) as Result<Name>;
  }

  protected async download(rpc: DownloadRpc, options: object, own: object): Promise<Uint8Array> {
    return (await this.#send(rpc, options, own)) as Uint8Array;
  }

  /** Whether memhouse can be reached, and all its services are up. The key is not checked. */
  async isReady({ signal }: Pick<CallOptions, "signal"> = {}): Promise<boolean> {
    try {
      const answer = await this.#transport.send(READY, { path: READY.path, body: null }, signal);
      return (answer as Json).status === "ok";
    } catch (error) {
      if (error instanceof MemhouseError) return false;
      throw error;
    }
  }

  async #send(rpc: Rpc | DownloadRpc, options: object, own: object): Promise<unknown> {
    requireObject(options);
    const { signal, retrySeconds = this.#retrySeconds, ...given } = options as CallOptions;
    requireSeconds(retrySeconds, "retrySeconds");
    const fields = withRequestIds(rpc, { ...given, ...own });
    refuseEmptyPeers(fields);
    if (rpc === "IngestBatch" && Array.isArray(fields.messages)) {
      fields.messages.forEach(refuseEmptyPeers);
    }
    const route = ROUTES[rpc];
    const encoded = encode(route, fields);
    const attempt = () => this.#transport.send(route, encoded, signal);
    return callWithRetries(route, attempt, retrySeconds, signal);
  }

  /** Yields the items of every page. They are in the response's first list field. */
  protected async *paginate<Name extends Rpc>(
    rpc: Name,
    options: object,
    own: object = {},
  ): AsyncGenerator<Item<Name>, void> {
    requireObject(options);
    const page_size = (options as Json).page_size ?? PAGE_SIZE;
    let page_token: unknown;
    do {
      const page = (await this.request(rpc, options, { ...own, page_size, page_token })) as Json;
      yield* Object.values(page).find(Array.isArray) ?? [];
      page_token = page.next_page_token;
    } while (page_token);
  }

  /** Fills in the default reader. */
  protected withPeer<T extends Envelope>(options: T): T & { peer_key?: string } {
    requireObject(options);
    refuseEmptyPeers(options);
    const peer_key = options.peer_key ?? this.#peerKey;
    this.#trackPeer(peer_key);
    return { ...options, ...(peer_key && { peer_key }) };
  }

  protected withScopeAndPeer<T extends Envelope>(options: T): T & { peer_key?: string } {
    return { ...this.withPeer(options), scope_path: options.scope_path ?? this.scope_path };
  }

  /**
   * Fills in a turn's default scope, speaker and speaker's name. The default Peer is the speaker of
   * a user's turn only: as the speaker of an assistant's turn, it would be recorded as an agent.
   */
  protected withDefaults(given: Addressed): Addressed {
    requireObject(given);
    refuseEmptyPeers(given);
    this.#trackPeer(given.with_peer_key);
    const turn = isReply(given)
      ? { ...given, scope_path: given.scope_path ?? this.scope_path }
      : this.withScopeAndPeer(given);
    const ownName = turn.peer_key === this.#peerKey ? this.#peerName : undefined;
    return { ...turn, peer_name: given.peer_name || ownName };
  }

  /** Fills in the defaults, and whom each reply is for. */
  protected prepareTurns(given: Iterable<Addressed>): Addressed[] {
    const turns = Array.from(given, (turn) => this.withDefaults(turn));
    for (const [reply, addressee] of addressees(turns)) {
      const chosen = addressee ?? this.#defaultAddressee(reply);
      if (chosen) reply.with_peer_key = chosen;
    }
    return turns;
  }

  /** Notes a Peer that the client acts for. With several, a reply has no default addressee. */
  #trackPeer(peerKey: string | undefined): void {
    if (peerKey && peerKey !== this.#peerKey) this.#hasSeveralPeers = true;
  }

  /** Returns nothing when in doubt: the server then uses the only matching session, or refuses. */
  #defaultAddressee(reply: Envelope): string | undefined {
    // The server takes a system turn's peer_key as its addressee. And if the default Peer speaks
    // an assistant's turn, it is the agent, and not the person addressed.
    const namesItsPerson = roleOf(reply) === "system" && reply.peer_key;
    const isByDefaultPeer = roleOf(reply) === "assistant" && reply.peer_key === this.#peerKey;
    return this.#hasSeveralPeers || namesItsPerson || isByDefaultPeer ? undefined : this.#peerKey;
  }
}
