/** The client's methods for API keys. They need an admin's key. */

import type * as api from "../generated/types.js";
import type { Fields, Options } from "../operations.js";
import { refuseEmpty, requireObject } from "../validation.js";
import { WebhookMethods } from "./webhooks.js";

type Grants = { grants?: Fields<"CreateKey">["grants"] | undefined };

export abstract class KeyMethods extends WebhookMethods {
  /**
   * Creates a key that writes and reads only as `peer_key`, such as for a person's device. With
   * `pinned: false`, it may act for anybody. By default it is a member at the client's scope.
   */
  async createKey(
    name: string,
    options: Options<"CreateKey", "name" | "grants"> & Grants,
  ): Promise<api.CreateKeyResponse> {
    requireObject(options);
    refuseEmpty({ grants: options.grants });
    const grants = options.grants ?? [{ scope_path: this.scope_path, role: "member" }];
    return this.request("CreateKey", options, { name, grants, pinned: options.pinned ?? true });
  }

  /** Iterates over the Account's keys, without their secrets. */
  async *apiKeys(options: Options<"ListKeys"> = {}): AsyncGenerator<api.Key, void> {
    yield* this.paginate("ListKeys", options);
  }

  /** Changes what is given. `grants` replace all of the key's grants. Its secret stays. */
  async updateKey(key_id: string, options: Options<"UpdateKey", "key_id">): Promise<api.Key> {
    requireObject(options);
    refuseEmpty({ name: options.name, grants: options.grants });
    return (await this.request("UpdateKey", options, { key_id })).key;
  }

  /** Gives a key a new secret, and revokes the old one. */
  async rotateKey(
    key_id: string,
    options: Options<"RotateKey", "key_id"> = {},
  ): Promise<api.RotateKeyResponse> {
    return this.request("RotateKey", options, { key_id });
  }

  /** Revokes a key, on every replica within 2 seconds. */
  async revokeKey(key_id: string, options: Options<"RevokeKey", "key_id"> = {}): Promise<void> {
    await this.request("RevokeKey", options, { key_id });
  }
}
