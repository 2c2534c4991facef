// Generated from the protos and their OpenAPI document by `make protos`.

export interface Operations {
  requests: {
    Ingest: IngestRequest;
    IngestBatch: IngestBatchRequest;
    GetIngestStatus: GetIngestStatusRequest;
    RestoreVersion: RestoreVersionRequest;
    RereadDocuments: RereadDocumentsRequest;
    ListPeers: ListPeersRequest;
    UpdatePeer: UpdatePeerRequest;
    ListScopes: ListScopesRequest;
    ListReadableScopes: ListReadableScopesRequest;
    SetScopeAccess: SetScopeAccessRequest;
    UploadDocument: UploadDocumentRequest;
    GetDocument: GetDocumentRequest;
    DownloadDocument: DownloadDocumentRequest;
    ListChunks: ListChunksRequest;
    ListDocuments: ListDocumentsRequest;
    DeleteDocument: DeleteDocumentRequest;
    CreateConnector: CreateConnectorRequest;
    ListConnectors: ListConnectorsRequest;
    GetConnector: GetConnectorRequest;
    ListConnectorFiles: ListConnectorFilesRequest;
    UpdateConnector: UpdateConnectorRequest;
    SyncConnector: SyncConnectorRequest;
    DeleteConnector: DeleteConnectorRequest;
    ListKnowledge: ListKnowledgeRequest;
    Explain: ExplainRequest;
    Remember: RememberRequest;
    BackfillNotes: BackfillNotesRequest;
    Correct: CorrectRequest;
    Forget: ForgetRequest;
    GetHistory: GetHistoryRequest;
    ListTimeline: ListTimelineRequest;
    ListReviews: ListReviewsRequest;
    Decide: DecideRequest;
    DecideBatch: DecideBatchRequest;
    ListRules: ListRulesRequest;
    SetRule: SetRuleRequest;
    RetireRule: RetireRuleRequest;
    SetConsentPolicy: SetConsentPolicyRequest;
    ListOwnKnowledge: ListOwnKnowledgeRequest;
    GiveConsent: GiveConsentRequest;
    WithdrawConsent: WithdrawConsentRequest;
    Contest: ContestRequest;
    Confirm: ConfirmRequest;
    Redact: RedactRequest;
    NextQuestion: NextQuestionRequest;
    AnswerQuestion: AnswerQuestionRequest;
    SetScopeSharing: SetScopeSharingRequest;
    MakePrivate: MakePrivateRequest;
    Erase: EraseRequest;
    GetErasure: GetErasureRequest;
    ListErasures: ListErasuresRequest;
    ExportPerson: ExportPersonRequest;
    ListSessions: ListSessionsRequest;
    ListMessages: ListMessagesRequest;
    Search: SearchRequest;
    GetContext: GetContextRequest;
    PreviewReader: PreviewReaderRequest;
    Rebuild: RebuildRequest;
    ListIndexes: ListIndexesRequest;
    Ask: AskRequest;
    ExportAccount: ExportAccountRequest;
    CreateAccount: CreateAccountRequest;
    CreateKey: CreateKeyRequest;
    ListKeys: ListKeysRequest;
    UpdateKey: UpdateKeyRequest;
    RotateKey: RotateKeyRequest;
    RevokeKey: RevokeKeyRequest;
    VerifyAudit: VerifyAuditRequest;
    SignIn: SignInRequest;
    SignOut: SignOutRequest;
    GetSelf: GetSelfRequest;
    ChangePassword: ChangePasswordRequest;
    CreateFirstPerson: CreateFirstPersonRequest;
    CreatePerson: CreatePersonRequest;
    ListPeople: ListPeopleRequest;
    UpdatePerson: UpdatePersonRequest;
    DeletePerson: DeletePersonRequest;
    ListLanes: ListLanesRequest;
    ListCircuits: ListCircuitsRequest;
    ListFailedRuns: ListFailedRunsRequest;
    Requeue: RequeueRequest;
    Sweep: SweepRequest;
    Reconcile: ReconcileRequest;
    Dream: DreamRequest;
    ListDreams: ListDreamsRequest;
    GetDream: GetDreamRequest;
    VerifyStatements: VerifyStatementsRequest;
    ListVerifications: ListVerificationsRequest;
    GetVerification: GetVerificationRequest;
    CheckNames: CheckNamesRequest;
    ListModelRoles: ListModelRolesRequest;
    SetModelRole: SetModelRoleRequest;
    ResetModelRole: ResetModelRoleRequest;
    CheckModels: CheckModelsRequest;
    GetUsage: GetUsageRequest;
    SetBudget: SetBudgetRequest;
    CreateWebhook: CreateWebhookRequest;
    ListWebhooks: ListWebhooksRequest;
    GetWebhook: GetWebhookRequest;
    UpdateWebhook: UpdateWebhookRequest;
    DeleteWebhook: DeleteWebhookRequest;
    RotateWebhookSecret: RotateWebhookSecretRequest;
    SendWebhookTest: SendWebhookTestRequest;
    ListWebhookDeliveries: ListWebhookDeliveriesRequest;
    RetryWebhookDeliveries: RetryWebhookDeliveriesRequest;
  };
  results: {
    Ingest: IngestResponse;
    IngestBatch: IngestBatchResponse;
    GetIngestStatus: GetIngestStatusResponse;
    RestoreVersion: RestoreVersionResponse;
    RereadDocuments: RereadDocumentsResponse;
    ListPeers: ListPeersResponse;
    UpdatePeer: UpdatePeerResponse;
    ListScopes: ListScopesResponse;
    ListReadableScopes: ListReadableScopesResponse;
    SetScopeAccess: SetScopeAccessResponse;
    UploadDocument: UploadDocumentResponse;
    GetDocument: GetDocumentResponse;
    ListChunks: ListChunksResponse;
    ListDocuments: ListDocumentsResponse;
    DeleteDocument: DeleteDocumentResponse;
    CreateConnector: CreateConnectorResponse;
    ListConnectors: ListConnectorsResponse;
    GetConnector: GetConnectorResponse;
    ListConnectorFiles: ListConnectorFilesResponse;
    UpdateConnector: UpdateConnectorResponse;
    SyncConnector: SyncConnectorResponse;
    DeleteConnector: DeleteConnectorResponse;
    ListKnowledge: ListKnowledgeResponse;
    Explain: ExplainResponse;
    Remember: RememberResponse;
    BackfillNotes: BackfillNotesResponse;
    Correct: CorrectResponse;
    Forget: ForgetResponse;
    GetHistory: GetHistoryResponse;
    ListTimeline: ListTimelineResponse;
    ListReviews: ListReviewsResponse;
    Decide: DecideResponse;
    DecideBatch: DecideBatchResponse;
    ListRules: ListRulesResponse;
    SetRule: SetRuleResponse;
    RetireRule: RetireRuleResponse;
    SetConsentPolicy: SetConsentPolicyResponse;
    ListOwnKnowledge: ListOwnKnowledgeResponse;
    GiveConsent: GiveConsentResponse;
    WithdrawConsent: WithdrawConsentResponse;
    Contest: ContestResponse;
    Confirm: ConfirmResponse;
    Redact: RedactResponse;
    NextQuestion: NextQuestionResponse;
    AnswerQuestion: AnswerQuestionResponse;
    SetScopeSharing: SetScopeSharingResponse;
    MakePrivate: MakePrivateResponse;
    Erase: EraseResponse;
    GetErasure: GetErasureResponse;
    ListErasures: ListErasuresResponse;
    ListSessions: ListSessionsResponse;
    ListMessages: ListMessagesResponse;
    Search: SearchResponse;
    GetContext: GetContextResponse;
    PreviewReader: PreviewReaderResponse;
    Rebuild: RebuildResponse;
    ListIndexes: ListIndexesResponse;
    Ask: AskResponse;
    CreateAccount: CreateAccountResponse;
    CreateKey: CreateKeyResponse;
    ListKeys: ListKeysResponse;
    UpdateKey: UpdateKeyResponse;
    RotateKey: RotateKeyResponse;
    RevokeKey: RevokeKeyResponse;
    VerifyAudit: VerifyAuditResponse;
    SignIn: SignInResponse;
    SignOut: SignOutResponse;
    GetSelf: GetSelfResponse;
    ChangePassword: ChangePasswordResponse;
    CreateFirstPerson: CreateFirstPersonResponse;
    CreatePerson: CreatePersonResponse;
    ListPeople: ListPeopleResponse;
    UpdatePerson: UpdatePersonResponse;
    DeletePerson: DeletePersonResponse;
    ListLanes: ListLanesResponse;
    ListCircuits: ListCircuitsResponse;
    ListFailedRuns: ListFailedRunsResponse;
    Requeue: RequeueResponse;
    Sweep: SweepResponse;
    Reconcile: ReconcileResponse;
    Dream: DreamResponse;
    ListDreams: ListDreamsResponse;
    GetDream: GetDreamResponse;
    VerifyStatements: VerifyStatementsResponse;
    ListVerifications: ListVerificationsResponse;
    GetVerification: GetVerificationResponse;
    CheckNames: CheckNamesResponse;
    ListModelRoles: ListModelRolesResponse;
    SetModelRole: SetModelRoleResponse;
    ResetModelRole: ResetModelRoleResponse;
    CheckModels: CheckModelsResponse;
    GetUsage: GetUsageResponse;
    SetBudget: SetBudgetResponse;
    CreateWebhook: CreateWebhookResponse;
    ListWebhooks: ListWebhooksResponse;
    GetWebhook: GetWebhookResponse;
    UpdateWebhook: UpdateWebhookResponse;
    DeleteWebhook: DeleteWebhookResponse;
    RotateWebhookSecret: RotateWebhookSecretResponse;
    SendWebhookTest: SendWebhookTestResponse;
    ListWebhookDeliveries: ListWebhookDeliveriesResponse;
    RetryWebhookDeliveries: RetryWebhookDeliveriesResponse;
  };
}
export interface IngestRequest {
  /**
   * Your name for the conversation, within its scope. Each person who uses it gets their own.
   */
  session_id: string;
  /**
   * A path such as /support/emea, of at most 32 levels. The scope is created on first use.
   */
  scope_path: string;
  /**
   * What was said: a string, a list of parts, or null. A turn with no text is skipped, except that a user's turn must have this field, and outside a batch it may not be blank or null.
   */
  content?: string | (string | object)[] | null;
  /**
   * The speaker. By default, the caller's own Peer.
   */
  peer_key?: string;
  /**
   * The speaker's name, as facts will spell it. Only the first one given is kept.
   */
  peer_name?: string;
  /**
   * Facts are extracted only from a user's turn. The others are stored as context for later turns. human is stored as user, ai as assistant, developer as system and function as tool. A user's message that holds a tool's result is stored as tool.
   */
  role?: "user" | "assistant" | "system" | "tool" | "human" | "ai" | "developer" | "function";
  /**
   * ISO 8601, with the speaker's offset (UTC if it has none). By default, now.
   */
  occurred_at?: string;
  /**
   * An idempotency key: a retry with the same id and the same body returns the first response.
   */
  request_id?: string;
  /**
   * Store it in the group conversation of this session_id, whose members read each other's turns.
   */
  group?: boolean;
  /**
   * Whose conversation an assistant's, a tool's or a system turn belongs to. It is required once several people have used the session_id.
   */
  with_peer_key?: string;
  /**
   * Up to 32 strings to filter by. The statements that are extracted from it inherit them.
   */
  tags?: string[];
  /**
   * Up to 32 strings, numbers and booleans, of 4 KiB in all. It is inherited as tags are.
   */
  metadata?: {
    [k: string]: string | number | boolean;
  };
  /**
   * Each is stored as a line of the content: [tool call] name(arguments).
   */
  tool_calls?: object[];
}
export interface IngestBatchRequest {
  messages: IngestRequest[];
  priority?: "live" | "backfill";
  /**
   * Applies only to these messages and their facts.
   */
  maintenance_plan?: "current" | "minimal";
  /**
   * For resending history that may have changed: a request_id that was used with another body is not a conflict. The stored message is kept, and its id is returned.
   */
  skip_stored?: boolean;
}
export interface GetIngestStatusRequest {
  message_id: string;
  /**
   * The reader, who must be in the message's session. By default, the caller's own Peer.
   */
  peer_key?: string;
  /**
   * How many seconds to wait for a status other than pending.
   */
  wait?: number;
}
export interface RestoreVersionRequest {
  document_id: string;
  /**
   * The version's number. By default the one in search, or else the newest, which is so read again.
   */
  version?: number;
  /**
   * Who restores it. By default, the caller's own Peer. A private document needs its owner.
   */
  peer_key?: string;
}
export interface RereadDocumentsRequest {
  /**
   * Only documents with no version stored since this time, in ISO 8601. By default, all.
   */
  stored_before?: string;
  /**
   * Count them, and change nothing.
   */
  preview?: boolean;
  /**
   * 100 by default.
   */
  page_size?: number;
  page_token?: string;
}
export interface ListPeersRequest {
  /**
   * Only this kind.
   */
  kind?: "person" | "agent";
  /**
   * 100 by default.
   */
  page_size?: number;
  page_token?: string;
  /**
   * Only the Peer with this id, as a webhook's event gives it.
   */
  peer_id?: string;
  /**
   * Only those whose key or name contains this, in any case: one page, with the closest first.
   */
  contains?: string;
  /**
   * Only those with these keys.
   */
  peer_keys?: string[];
}
export interface UpdatePeerRequest {
  peer_key: string;
  /**
   * This and the following fields are unchanged if omitted.
   */
  name?: string;
  kind?: "person" | "agent";
  /**
   * Change nothing, and only say what stands in the way of the change of kind.
   */
  preview?: boolean;
  /**
   * Change the kind despite the warnings. Without this, a change that has any is refused.
   */
  confirm?: boolean;
}
export interface ListScopesRequest {
  /**
   * 100 by default.
   */
  page_size?: number;
  page_token?: string;
  /**
   * Only the scope with this id, as a webhook's event gives it.
   */
  scope_id?: string;
  /**
   * Only those whose path contains this, in any case: one page, with the closest first.
   */
  contains?: string;
  /**
   * Only the scope with this path.
   */
  scope_path?: string;
  /**
   * Only those that have members of their own.
   */
  only_private?: boolean;
  only_shared?: boolean;
  /**
   * Sort them by path. By default, they are in no particular order.
   */
  by_path?: boolean;
}
export interface ListReadableScopesRequest {
  /**
   * The reader. By default, the caller's own Peer.
   */
  peer_key?: string;
  /**
   * 100 by default.
   */
  page_size?: number;
  page_token?: string;
  /**
   * Only those whose path contains this, in any case: one page, with the closest first.
   */
  contains?: string;
}
export interface SetScopeAccessRequest {
  scope_path: string;
  /**
   * Required, unless members are added or removed. Only its members can read a private scope and its descendants.
   */
  private?: boolean | null;
  /**
   * Replaces the members. A key need not belong to an existing Peer yet.
   */
  member_keys?: string[];
  /**
   * This and the next change the members of a private scope, and leave the others as they are. Send them without private and member_keys.
   */
  add_member_keys?: string[];
  remove_member_keys?: string[];
}
export interface UploadDocumentRequest {
  /**
   * The next part of the file, which holds at most 100 MiB in all.
   */
  file: Blob;
  /**
   * Required.
   */
  scope_path?: string;
  /**
   * Your name for the document, within its scope. By default, the file's name.
   */
  key?: string;
  /**
   * The uploader. By default, the caller's own Peer.
   */
  peer_key?: string;
  /**
   * When it was written, in ISO 8601. Relative dates in it count from this. By default, now.
   */
  occurred_at?: string;
  priority?: "live" | "backfill";
  /**
   * Let every reader of the scope read it. By default it is private to its uploader, unless the uploader is the calling agent itself. False is refused if the uploader is not a person.
   */
  shared?: boolean | null;
  /**
   * Up to 32 strings to filter by, which its chunks and statements inherit. Uploading the same bytes again replaces the tags and the metadata, and makes no new version.
   */
  tags?: string[];
  /**
   * Up to 32 strings, numbers and booleans, of 4 KiB in all. It is inherited as tags are.
   */
  metadata?: {
    [k: string]: string | number | boolean;
  };
}
export interface GetDocumentRequest {
  document_id: string;
  /**
   * The reader. By default, the caller's own Peer.
   */
  peer_key?: string;
  /**
   * How many seconds to wait for a status other than pending.
   */
  wait?: number;
  /**
   * Also say which versions the reader cannot download.
   */
  check_downloads?: boolean;
}
export interface DownloadDocumentRequest {
  document_id: string;
  /**
   * The reader. By default, the caller's own Peer.
   */
  peer_key?: string;
  /**
   * The version's number. By default the newest; or if that has failed, the one in search.
   */
  version?: number;
}
export interface ListChunksRequest {
  document_id: string;
  /**
   * The reader. By default, the caller's own Peer.
   */
  peer_key?: string;
  /**
   * 100 by default.
   */
  page_size?: number;
  page_token?: string;
  /**
   * Start the first page at this chunk, such as one that a search found. If a new version has replaced it, the list starts at the beginning.
   */
  from_chunk_id?: string;
}
export interface ListDocumentsRequest {
  scope_path: string;
  /**
   * The reader. By default, the caller's own Peer.
   */
  peer_key?: string;
  /**
   * Only those whose newest version has this status. By default, all but the deleted.
   */
  status?: "pending" | "completed" | "repairable" | "terminal" | "superseded" | "deleted";
  include_descendants?: boolean;
  /**
   * 100 by default.
   */
  page_size?: number;
  page_token?: string;
  /**
   * It is applied to each document's newest version.
   */
  filter?: Filter | null;
  /**
   * Only those whose key has this text, in any case.
   */
  key_contains?: string;
  /**
   * Order them by when their newest version was stored, the latest first.
   */
  newest_first?: boolean;
}
export interface Filter {
  /**
   * It has all of these tags.
   */
  tags?: string[];
  /**
   * Its metadata has each of these keys, with an equal value.
   */
  metadata?: {
    [k: string]: string | number | boolean;
  };
  /**
   * It was said in one of the reader's own sessions with this id. That leaves no documents.
   */
  session_id?: string;
  /**
   * It was said in a turn with this role. That leaves no documents.
   */
  role?: "user" | "assistant" | "system" | "tool";
  /**
   * It is a statement of this kind. That leaves no messages or documents.
   */
  kind?: "fact" | "preference" | "relation" | "skill" | "plan" | "event" | "instruction";
  /**
   * It was said at or after this time, in ISO 8601. A date alone is the start of that day in UTC.
   */
  since?: string;
  /**
   * It was said at or before this time. A date alone is the end of that day in UTC.
   */
  until?: string;
}
export interface DeleteDocumentRequest {
  document_id: string;
  /**
   * It has no effect: the deletion is complete when the call returns.
   */
  wait?: number;
}
export interface CreateConnectorRequest {
  /**
   * Letters, digits, dashes and underscores. A document's key is NAME/PATH.
   */
  name: string;
  /**
   * Give this or source_kind.
   */
  kind?: "folder" | "s3" | "git" | "web";
  /**
   * An absolute path on the server, or a URL: https://HOST/BUCKET/PREFIX for S3. The operator must allow it.
   */
  location: string;
  scope_path: string;
  /**
   * This and the next say where S3's keys are, or Git's user name and token, as env:NAME or file:PATH. The operator lists the allowed ones.
   */
  access_key_ref?: string;
  secret_key_ref?: string;
  region?: string;
  /**
   * Between the end of one sync and the start of the next. 300 by default.
   */
  interval_seconds?: number;
  /**
   * The tags of every document that it syncs.
   */
  tags?: string[];
  /**
   * The metadata of every document that it syncs.
   */
  metadata?: {
    [k: string]: string | number | boolean;
  };
  /**
   * folder, s3, git, web, or a kind that a package on the server adds.
   */
  source_kind?: string;
  /**
   * The settings of that kind. git takes branch and path. web takes sitemap, max_pages, max_depth and max_page_bytes.
   */
  options?: {
    [k: string]: string | number | boolean;
  };
}
export interface ListConnectorsRequest {
  /**
   * 100 by default.
   */
  page_size?: number;
  page_token?: string;
}
export interface GetConnectorRequest {
  name: string;
  /**
   * How many seconds to wait for a sync to end.
   */
  wait?: number;
}
export interface ListConnectorFilesRequest {
  name: string;
  /**
   * Only the files in this state.
   */
  state?: "synced" | "processing" | "skipped" | "failed" | "overridden" | "unseen" | "partial";
  /**
   * Only the files in any state but synced.
   */
  out_of_step?: boolean;
  /**
   * 100 by default.
   */
  page_size?: number;
  page_token?: string;
}
export interface UpdateConnectorRequest {
  name: string;
  paused?: boolean | null;
  interval_seconds?: number;
  location?: string;
  access_key_ref?: string;
  secret_key_ref?: string;
  region?: string;
  /**
   * Each of these three replaces the whole of what the connector has.
   */
  options?: {
    [k: string]: string | number | boolean;
  };
  tags?: string[];
  metadata?: {
    [k: string]: string | number | boolean;
  };
  /**
   * The fields to empty, unless they are given: access_key_ref, secret_key_ref, region, options, tags or metadata.
   */
  clear?: string[];
}
export interface SyncConnectorRequest {
  name: string;
  /**
   * Also delete the documents that were kept when the source was changed or empty, if it still lacks them.
   */
  prune?: boolean;
  /**
   * Also store again the files whose documents somebody deleted or replaced. Erased ones stay out.
   */
  overwrite?: boolean;
}
export interface DeleteConnectorRequest {
  name: string;
}
export interface ListKnowledgeRequest {
  scope_path: string;
  /**
   * The reader. By default, the caller's own Peer.
   */
  peer_key?: string;
  /**
   * Only this state. Statements in a state that search never returns, such as held, are listed only for curators and for their subject.
   */
  state?:
    | "proposed"
    | "active"
    | "provisional"
    | "held"
    | "rejected"
    | "needs_revalidation"
    | "contested"
    | "superseded"
    | "expired"
    | "stale"
    | "redacted"
    | "retracted";
  include_descendants?: boolean;
  /**
   * 100 by default.
   */
  page_size?: number;
  page_token?: string;
  filter?: Filter | null;
  /**
   * Only statements that contain each of these words, in any case. Part of a word will do.
   */
  contains?: string;
  /**
   * ISO 8601. List what was valid at that time, as search does. It does not go with state.
   */
  as_of?: string;
}
export interface ExplainRequest {
  knowledge_id: string;
  /**
   * The reader. By default, the caller's own Peer.
   */
  peer_key?: string;
}
export interface RememberRequest {
  text: string;
  /**
   * In a shared scope every reader sees the note, unless it is personal or has a secret.
   */
  scope_path: string;
  /**
   * Whose note it is. By default, the caller's own Peer's. A new key becomes a person.
   */
  peer_key?: string;
  /**
   * That Peer's name. Only the first one given is kept.
   */
  peer_name?: string;
  /**
   * Any kind but instruction. By default, fact.
   */
  kind?: "fact" | "preference" | "relation" | "skill" | "plan" | "event" | "instruction";
  /**
   * Up to 32 strings to filter by.
   */
  tags?: string[];
  /**
   * Up to 32 strings, numbers and booleans, of 4 KiB in all.
   */
  metadata?: {
    [k: string]: string | number | boolean;
  };
  /**
   * An idempotency key, among this Peer's notes: a retry with the same body returns the same note.
   */
  request_id?: string;
  /**
   * The person's assistant wrote it, and they did not. It is still kept in their memory.
   */
  by_assistant?: boolean;
  /**
   * When it was written: ISO 8601, with the author's offset (UTC if it has none). By default, now.
   */
  occurred_at?: string;
}
export interface BackfillNotesRequest {
  notes: BackfillNote[];
}
export interface BackfillNote {
  /**
   * Its request_id is required.
   */
  note?: RememberRequest | null;
  /**
   * When it was last rewritten. Only words that are said after that can replace it.
   */
  updated_at?: string;
  /**
   * When a new note is to expire. With a time that has passed, it is stored as expired.
   */
  expires_at?: string;
}
export interface CorrectRequest {
  knowledge_id: string;
  /**
   * The whole statement as it should be: up to 1,000 characters, or 10,000 for a note.
   */
  text: string;
  /**
   * Who said or wrote the statement. By default, the caller's own Peer.
   */
  peer_key?: string;
}
export interface ForgetRequest {
  knowledge_id: string;
  /**
   * Who said or wrote the statement. By default, the caller's own Peer.
   */
  peer_key?: string;
}
export interface GetHistoryRequest {
  /**
   * Any statement of the history.
   */
  knowledge_id: string;
  /**
   * The reader. By default, the caller's own Peer.
   */
  peer_key?: string;
}
export interface ListTimelineRequest {
  scope_path: string;
  /**
   * The reader. By default, the caller's own Peer.
   */
  peer_key?: string;
  /**
   * Whose timeline it is. By default the reader's, which also has what they said of other things.
   */
  about_peer_key?: string;
  include_descendants?: boolean;
  /**
   * Only the statements that a search would return now.
   */
  only_current?: boolean;
  /**
   * How many statements. 100 by default.
   */
  page_size?: number;
  page_token?: string;
}
export interface ListReviewsRequest {
  /**
   * By default, every scope that the caller curates.
   */
  scope_path?: string;
  /**
   * Only this state.
   */
  state?:
    | "proposed"
    | "active"
    | "provisional"
    | "held"
    | "rejected"
    | "needs_revalidation"
    | "contested"
    | "superseded"
    | "expired"
    | "stale"
    | "redacted"
    | "retracted";
  /**
   * List what is deferred, instead of what is due.
   */
  deferred?: boolean;
  /**
   * 100 by default.
   */
  page_size?: number;
  page_token?: string;
  filter?: Filter | null;
  /**
   * Also count what matches, on all pages.
   */
  include_total?: boolean;
}
export interface DecideRequest {
  knowledge_id: string;
  action: "approve" | "reject" | "edit" | "merge" | "defer" | "promote" | "supersede" | "restore";
  /**
   * The revision that you saw. Required to change a statement that is not waiting for review.
   */
  revision?: number | null;
  note?: string;
  /**
   * To edit: the new wording.
   */
  statement?: string;
  /**
   * To edit: the new sensitivity. That of a personal or restricted statement about a person can be no lower than personal.
   */
  sensitivity?: "public" | "internal" | "personal" | "restricted";
  /**
   * To edit: approve the new statement too, if the gates leave it waiting. If they reject it, the edit is refused.
   */
  approve?: boolean;
  /**
   * To merge: the statement that stays.
   */
  into_id?: string;
  /**
   * To defer: ISO 8601. By default, a week from now.
   */
  deferred_until?: string;
  /**
   * To promote: scope or account.
   */
  target?: "peer" | "scope" | "account";
  /**
   * To approve: ISO 8601, instead of what the rule gives.
   */
  revalidate_after?: string;
  /**
   * To approve: ISO 8601, instead of what the rule gives.
   */
  expires_at?: string;
  /**
   * To supersede: the statement that takes over. It need not be known to contradict this one.
   */
  successor_id?: string;
}
export interface DecideBatchRequest {
  decisions: DecideRequestInput[];
}
export interface DecideRequestInput {
  knowledge_id?: string;
  action: "approve" | "reject" | "edit" | "merge" | "defer" | "promote" | "supersede" | "restore";
  /**
   * The revision that you saw. Required to change a statement that is not waiting for review.
   */
  revision?: number | null;
  note?: string;
  /**
   * To edit: the new wording.
   */
  statement?: string;
  /**
   * To edit: the new sensitivity. That of a personal or restricted statement about a person can be no lower than personal.
   */
  sensitivity?: "public" | "internal" | "personal" | "restricted";
  /**
   * To edit: approve the new statement too, if the gates leave it waiting. If they reject it, the edit is refused.
   */
  approve?: boolean;
  /**
   * To merge: the statement that stays.
   */
  into_id?: string;
  /**
   * To defer: ISO 8601. By default, a week from now.
   */
  deferred_until?: string;
  /**
   * To promote: scope or account.
   */
  target?: "peer" | "scope" | "account";
  /**
   * To approve: ISO 8601, instead of what the rule gives.
   */
  revalidate_after?: string;
  /**
   * To approve: ISO 8601, instead of what the rule gives.
   */
  expires_at?: string;
  /**
   * To supersede: the statement that takes over. It need not be known to contradict this one.
   */
  successor_id?: string;
}
export interface ListRulesRequest {
  /**
   * Only the Account's rules, and those of this scope and its ancestors.
   */
  scope_path?: string;
  /**
   * Also list retired versions.
   */
  include_retired?: boolean;
  /**
   * 100 by default.
   */
  page_size?: number;
  page_token?: string;
}
export interface SetRuleRequest {
  /**
   * Without one, the Account's own rule.
   */
  scope_path?: string;
  target: "peer" | "scope" | "account";
  sensitivity: "public" | "internal" | "personal" | "restricted";
  gate_a: "auto_keep" | "auto_reject" | "review";
  /**
   * Indirect by default.
   */
  minimum_evidence?: "direct" | "indirect";
  gate_b: "auto_place" | "review";
  /**
   * 1 by default.
   */
  minimum_corroboration?: number;
  /**
   * Never, by default.
   */
  revalidate_days?: number;
  /**
   * Never, by default.
   */
  expire_days?: number;
  /**
   * If set, the call fails unless this is the version in force. 0 means that there is no rule yet.
   */
  replaces_version?: number | null;
  /**
   * If dream-time finds that a person has contradicted their own earlier statement, supersede it without review.
   */
  auto_supersede?: boolean;
}
export interface RetireRuleRequest {
  rule_id: string;
}
export interface SetConsentPolicyRequest {
  /**
   * Required. While it is true, consent is recorded as automatic wherever it is needed.
   */
  automatic_consent?: boolean | null;
}
export interface ListOwnKnowledgeRequest {
  /**
   * Only this state.
   */
  state?:
    | "proposed"
    | "active"
    | "provisional"
    | "held"
    | "rejected"
    | "needs_revalidation"
    | "contested"
    | "superseded"
    | "expired"
    | "stale"
    | "redacted"
    | "retracted";
  /**
   * Only statements that are waiting for this.
   */
  awaits?: "review" | "consent";
  /**
   * 100 by default.
   */
  page_size?: number;
  page_token?: string;
  filter?: Filter | null;
}
export interface GiveConsentRequest {
  knowledge_id: string;
  /**
   * scope or account.
   */
  target: "peer" | "scope" | "account";
}
export interface WithdrawConsentRequest {
  knowledge_id: string;
  /**
   * scope or account.
   */
  target: "peer" | "scope" | "account";
}
export interface ContestRequest {
  knowledge_id: string;
  /**
   * For the curator: what is wrong with it.
   */
  note?: string;
}
export interface ConfirmRequest {
  knowledge_id: string;
}
export interface RedactRequest {
  knowledge_id: string;
}
export interface NextQuestionRequest {
  scope_path: string;
  /**
   * The conversation in which it will be asked. The person must have spoken in it.
   */
  session_id: string;
  /**
   * The person. By default, the caller's own Peer.
   */
  peer_key?: string;
}
export interface AnswerQuestionRequest {
  question_id: string;
  /**
   * One of the person's next three turns in the session.
   */
  message_id: string;
}
export interface SetScopeSharingRequest {
  scope_path: string;
  /**
   * Required. It applies to what is said from now on.
   */
  shared?: boolean | null;
  /**
   * Also apply it to existing statements.
   */
  include_past?: boolean;
  /**
   * Only count what would change.
   */
  preview?: boolean;
}
export interface MakePrivateRequest {
  knowledge_id: string;
  /**
   * The person who said it. By default, the caller's own Peer.
   */
  peer_key?: string;
}
export interface EraseRequest {
  message_id?: string;
  session_id?: string;
  document_id?: string;
  peer_key?: string;
  /**
   * The session's scope. Needed if several scopes have a session of that name.
   */
  scope_path?: string;
  /**
   * Count what would be erased, and erase nothing.
   */
  preview?: boolean;
  /**
   * Whose session it is. Needed if several people have a session of that name.
   */
  with_peer_key?: string;
  /**
   * The session is the group conversation of that name.
   */
  group?: boolean;
  /**
   * Your own id for the request, such as a ticket's number. The receipt keeps it, so it is refused if it has the key or the name of the person who is erased.
   */
  reference?: string;
}
export interface GetErasureRequest {
  erasure_id: string;
  /**
   * How many seconds to wait for a status other than pending.
   */
  wait?: number;
  /**
   * Pages run through `mentions`, and then through `erased`. 100 by default.
   */
  page_size?: number;
  page_token?: string;
  /**
   * Also return the text of each mention. Every response that contains such text is audited.
   */
  include_words?: boolean;
}
export interface ListErasuresRequest {
  /**
   * 100 by default.
   */
  page_size?: number;
  page_token?: string;
  newest_first?: boolean;
}
export interface ExportPersonRequest {
  peer_key: string;
  /**
   * Public keys that begin with age1, ssh-ed25519 or ssh-rsa. Each one's private key can decrypt.
   */
  recipients?: string[];
  /**
   * Of at least 12 characters. It cannot be combined with recipients.
   */
  passphrase?: string | null;
}
export interface ListSessionsRequest {
  scope_path: string;
  /**
   * The reader. By default, the caller's own Peer.
   */
  peer_key?: string;
  include_descendants?: boolean;
  /**
   * A session matches if one of its messages does.
   */
  filter?: Filter | null;
  newest_first?: boolean;
  /**
   * 100 by default.
   */
  page_size?: number;
  page_token?: string;
  /**
   * Only those of the reader's sessions in which this Peer has spoken.
   */
  speaker_peer_key?: string;
}
export interface ListMessagesRequest {
  /**
   * The session's own scope.
   */
  scope_path: string;
  session_id: string;
  /**
   * The reader. By default, the caller's own Peer.
   */
  peer_key?: string;
  /**
   * True for the group conversation of this session_id, and false for the reader's own. By default their own, or the group if they have none.
   */
  group?: boolean | null;
  filter?: Filter | null;
  newest_first?: boolean;
  /**
   * 100 by default. A page also ends before its text would pass 1 MiB.
   */
  page_size?: number;
  page_token?: string;
}
export interface SearchRequest {
  query: string;
  scope_path: string;
  /**
   * The reader. By default, the caller's own Peer.
   */
  peer_key?: string;
  /**
   * 10 by default.
   */
  limit?: number;
  /**
   * ISO 8601. Return only what was valid at that time. A date alone means the end of that day, in UTC. Today's permissions still apply.
   */
  as_of?: string;
  /**
   * All of them by default.
   */
  types?: ("knowledge" | "message" | "chunk")[];
  include_descendants?: boolean;
  filter?: Filter | null;
  /**
   * The most text in one answer, in characters. 8,000 by default.
   */
  budget_chars?: number | null;
  /**
   * Also return where each result has the query's words.
   */
  highlight?: boolean;
}
export interface GetContextRequest {
  scope_path: string;
  /**
   * The reader, whose profile it is. By default, the caller's own Peer.
   */
  peer_key?: string;
  /**
   * A session to summarise. It is ignored if the reader took no part in it.
   */
  session_id?: string;
  /**
   * The maximum length of `text`, in characters. 4,000 by default.
   */
  budget_chars?: number | null;
  /**
   * What is being asked now, such as the person's latest message. The budget is spent on what bears on it.
   */
  query?: string;
  filter?: Filter | null;
}
export interface PreviewReaderRequest {
  /**
   * The reader: a person, and not an agent.
   */
  peer_key: string;
  scope_path: string;
  /**
   * Without one, only the context is shown.
   */
  query?: string;
  /**
   * Whether the search also covers the scopes below scope_path.
   */
  include_descendants?: boolean;
  /**
   * This and the next are passed to the search. A context is always today's.
   */
  as_of?: string;
  highlight?: boolean;
}
export interface RebuildRequest {}
export interface ListIndexesRequest {}
export interface AskRequest {
  /**
   * The question.
   */
  query: string;
  scope_path: string;
  /**
   * The reader, who is the question's "I". By default, the caller's own Peer.
   */
  peer_key?: string;
  /**
   * ISO 8601. Answer from what was valid at that time. Today's permissions still apply.
   */
  as_of?: string;
  include_descendants?: boolean;
  filter?: Filter | null;
  /**
   * The most text in the answer and its citations together, in characters. 8,000 by default.
   */
  budget_chars?: number | null;
}
export interface ExportAccountRequest {
  /**
   * Public keys that begin with age1, ssh-ed25519 or ssh-rsa. Each one's private key can decrypt.
   */
  recipients?: string[];
  /**
   * Of at least 12 characters. It cannot be combined with recipients.
   */
  passphrase?: string | null;
}
export interface CreateAccountRequest {
  name: string;
  preset?: "standard" | "strict";
}
export interface CreateKeyRequest {
  name: string;
  /**
   * The key's own Peer. Without one it is an internal caller, which must name every speaker.
   */
  peer_key?: string;
  /**
   * The key can write and read only as its own Peer.
   */
  pinned?: boolean;
  grants: GrantInput[];
  /**
   * Whether a new Peer is an agent. By default it is, unless the key is pinned.
   */
  agent?: boolean | null;
}
export interface GrantInput {
  scope_path: string;
  /**
   * The role that it allows. A deny has no role: it removes all access.
   */
  role?: ("reader" | "member" | "curator" | "admin") | null;
  deny?: boolean;
}
export interface ListKeysRequest {
  /**
   * 100 by default.
   */
  page_size?: number;
  page_token?: string;
}
export interface UpdateKeyRequest {
  key_id: string;
  /**
   * This and the following fields are unchanged if omitted.
   */
  name?: string;
  peer_key?: string;
  pinned?: boolean | null;
  /**
   * If not empty, these replace all existing grants.
   */
  grants?: GrantInput[];
  /**
   * If set, the call fails unless this is still the key's `version`.
   */
  version?: string;
}
export interface RotateKeyRequest {
  key_id: string;
}
export interface RevokeKeyRequest {
  key_id: string;
}
export interface VerifyAuditRequest {
  /**
   * The `head` values of earlier checks. Each must still be in its chain, which detects truncation.
   */
  heads?: string[];
}
export interface SignInRequest {
  /**
   * The Account's name.
   */
  account: string;
  peer_key: string;
  password: string;
}
export interface SignOutRequest {}
export interface GetSelfRequest {}
export interface ChangePasswordRequest {
  current_password: string;
  /**
   * At least 12 characters.
   */
  password: string;
}
export interface CreateFirstPersonRequest {
  /**
   * The Account's name.
   */
  account: string;
  peer_key: string;
  /**
   * Kept only if the Peer has no name yet.
   */
  name?: string;
  /**
   * At least 12 characters.
   */
  password: string;
}
export interface CreatePersonRequest {
  /**
   * They sign in with this key.
   */
  peer_key: string;
  /**
   * Kept only if the Peer has no name yet.
   */
  name?: string;
  /**
   * At least 12 characters.
   */
  password: string;
  grants: GrantInput[];
}
export interface ListPeopleRequest {
  /**
   * 100 by default.
   */
  page_size?: number;
  page_token?: string;
}
export interface UpdatePersonRequest {
  peer_key: string;
  /**
   * Setting it revokes all of their tokens.
   */
  password?: string;
  /**
   * If not empty, these replace all existing grants.
   */
  grants?: GrantInput[];
  /**
   * If set, the call fails unless this is still the person's `version`.
   */
  version?: string;
}
export interface DeletePersonRequest {
  peer_key: string;
}
export interface ListLanesRequest {}
export interface ListCircuitsRequest {}
export interface ListFailedRunsRequest {
  /**
   * 100 by default.
   */
  page_size?: number;
  page_token?: string;
  /**
   * Also say what each run was working on. Without this, the answer has no names that users chose.
   */
  include_sources?: boolean;
}
export interface RequeueRequest {
  run_ids?: string[];
  error_class?: string;
}
export interface SweepRequest {}
export interface ReconcileRequest {}
export interface DreamRequest {
  /**
   * Only this scope and those below it.
   */
  scope_path?: string;
  /**
   * Ignore the minimum number of changes and the waiting times. The token budget still applies.
   */
  force?: boolean;
}
export interface ListDreamsRequest {
  /**
   * 100 by default.
   */
  page_size?: number;
  page_token?: string;
}
export interface GetDreamRequest {
  run_id: string;
  /**
   * Seconds to wait while it is pending.
   */
  wait?: number;
}
export interface VerifyStatementsRequest {
  /**
   * Only count and estimate. No model is called, and no statement changes.
   */
  preview?: boolean;
  /**
   * Seconds to wait for the run to finish.
   */
  wait?: number;
}
export interface ListVerificationsRequest {}
export interface GetVerificationRequest {
  verification_id: string;
  /**
   * Seconds to wait while it is pending.
   */
  wait?: number;
}
export interface CheckNamesRequest {}
export interface ListModelRolesRequest {}
export interface SetModelRoleRequest {
  role: "ingest_extractor" | "dream_reasoner" | "embedder" | "verifier";
  provider: "openai" | "local";
  model?: string;
  /**
   * On a host that the operator allows. By default, the deployment's endpoint with its key.
   */
  base_url?: string;
  /**
   * Where the key for base_url is, as env:NAME or file:PATH. The operator lists the allowed ones.
   */
  api_key_ref?: string;
  /**
   * The model's context limit. By default, the deployment's.
   */
  context_tokens?: number;
}
export interface ResetModelRoleRequest {
  role: "ingest_extractor" | "dream_reasoner" | "embedder" | "verifier";
}
export interface CheckModelsRequest {}
export interface GetUsageRequest {
  /**
   * How many days, today included. 30 by default.
   */
  days?: number;
}
export interface SetBudgetRequest {
  /**
   * Null removes the budget.
   */
  daily_tokens?: number | null;
}
export interface CreateWebhookRequest {
  /**
   * On a host in MEMHOUSE_ALLOWED_HOSTS, and without credentials or a query.
   */
  url: string;
  /**
   * Any of fact.stored, fact.replaced, fact.held, fact.ended, fact.erased, message.done, message.failed, document.done and document.failed. By default, all of them.
   */
  event_types?: string[];
}
export interface ListWebhooksRequest {
  /**
   * 100 by default.
   */
  page_size?: number;
  page_token?: string;
}
export interface GetWebhookRequest {
  webhook_id: string;
}
export interface UpdateWebhookRequest {
  webhook_id: string;
  url?: string;
  /**
   * Replaces the types, for the events that happen afterwards.
   */
  event_types?: string[];
  /**
   * False also resumes a disabled webhook.
   */
  paused?: boolean | null;
}
export interface DeleteWebhookRequest {
  webhook_id: string;
}
export interface RotateWebhookSecretRequest {
  webhook_id: string;
  /**
   * For how long the old secret signs too. A day by default, and 0 ends it at once.
   */
  overlap_seconds?: number | null;
}
export interface SendWebhookTestRequest {
  webhook_id: string;
}
export interface ListWebhookDeliveriesRequest {
  webhook_id: string;
  /**
   * Only those with this status.
   */
  status?: "pending" | "retrying" | "delivered" | "failed";
  /**
   * 100 by default.
   */
  page_size?: number;
  page_token?: string;
}
export interface RetryWebhookDeliveriesRequest {
  webhook_id: string;
  /**
   * Only these. One that was delivered is sent again.
   */
  delivery_ids?: string[];
}
export interface IngestResponse {
  /**
   * Empty if the message was skipped.
   */
  message_id: string;
  status: "accepted" | "unchanged" | "skipped";
  /**
   * Reasons why no facts about the speaker can be extracted from this turn. Usually empty.
   */
  warnings: string[];
}
export interface IngestBatchResponse {
  /**
   * In the order of the request. A message with nothing to store has an empty id.
   */
  message_ids: string[];
  /**
   * The distinct warnings of all the messages.
   */
  warnings: string[];
  /**
   * With skip_stored: how many messages had been stored before, including those erased since.
   */
  skipped_count: number;
  /**
   * With skip_stored: the zero-based positions of messages that differ from the stored ones.
   */
  differing_positions: number[];
}
export interface GetIngestStatusResponse {
  message_id: string;
  status: "pending" | "completed" | "repairable" | "terminal";
  attempt_count: number;
  last_error_class: string | null;
  /**
   * The number of candidates that the validator refused, by reason.
   */
  refused: {
    [k: string]: number;
  };
  /**
   * The statements that the message supports and the reader may see.
   */
  knowledge: Knowledge[];
  /**
   * This and the next are empty unless the message is in the reader's own conversation.
   */
  tags: string[];
  metadata: {
    [k: string]: string | number | boolean;
  };
  /**
   * The ids of the statements that were forgotten because the message asked for that. Empty unless the reader is its speaker.
   */
  forgotten: string[];
}
export interface Knowledge {
  id: string;
  statement: string;
  /**
   * The person that it is about. Null when it is about a thing, or somebody who was not in the conversation. Also null for other readers if only documents name a person who has no sign-in.
   */
  subject_key: string | null;
  scope_path: string;
  state:
    | "proposed"
    | "active"
    | "provisional"
    | "held"
    | "rejected"
    | "needs_revalidation"
    | "contested"
    | "superseded"
    | "expired"
    | "stale"
    | "redacted"
    | "retracted";
  kind: "fact" | "preference" | "relation" | "skill" | "plan" | "event" | "instruction";
  evidence: "direct" | "indirect";
  confidence: number;
  sensitivity: "public" | "internal" | "personal" | "restricted";
  target: "peer" | "scope" | "account";
  /**
   * The start of its valid time, if the source gives one: ISO 8601 in the speaker's own offset.
   */
  relevant_from: string | null;
  relevant_until: string | null;
  /**
   * The number of independent sources.
   */
  corroboration: number;
  /**
   * The messages that support it, then, unless it is shared, those cited only as context.
   */
  source_message_ids: string[];
  created_at: string;
  /**
   * The documents whose current versions support it.
   */
  source_document_ids: string[];
  /**
   * After this time its state becomes needs_revalidation.
   */
  revalidate_after: string | null;
  /**
   * After this time no read returns it, except with an earlier as_of.
   */
  expires_at: string | null;
  /**
   * Increases with every decision on it and every change of state.
   */
  revision: number;
  awaits: ("review" | "consent")[];
  /**
   * The level that a curator has approved it for.
   */
  approved_target: ("peer" | "scope" | "account") | null;
  /**
   * When it was last said, in the offset of its first speaker.
   */
  last_said_at: string;
  /**
   * Null for a statement that was extracted, and not derived from other statements.
   */
  derivation: ("aggregate" | "deduction") | null;
  /**
   * If a later statement superseded it: an as_of before this time still finds it.
   */
  outdated_at: string | null;
  /**
   * Whether every reader of its scope sees it while it is active. If not, it is private to its conversation or its uploader.
   */
  shared: boolean;
  /**
   * Those of its supporting sources, except any that are private to somebody else.
   */
  tags: string[];
  /**
   * From the same sources. Where two differ on a key, the later one's value.
   */
  metadata: {
    [k: string]: string | number | boolean;
  };
  /**
   * How it is known to follow from its source. An aggregate has the weakest of its inputs'.
   */
  support: "verbatim" | "verified" | "given" | "unchecked";
  /**
   * Null unless it is a note, which was stored as given and not extracted.
   */
  note_by: ("person" | "agent" | "assistant") | null;
  /**
   * Whose note it is: the person, the agent, or the person whose assistant wrote it.
   */
  author_key: string | null;
}
export interface RestoreVersionResponse {
  document_id: string;
  /**
   * The new version.
   */
  version_id: string;
  /**
   * It is unchanged if the same file is still being processed as the newest version.
   */
  status: "accepted" | "unchanged" | "skipped";
  /**
   * False if the document is private to its uploader.
   */
  shared: boolean;
  /**
   * The uploader of the version that it replaces, if that is another Peer.
   */
  replaced_peer_key: string | null;
}
export interface RereadDocumentsResponse {
  /**
   * How many this page has. A ZIP file or an email counts as one with the files in it.
   */
  document_count: number;
  next_page_token: string;
}
export interface ListPeersResponse {
  peers: Peer[];
  next_page_token: string;
}
export interface Peer {
  peer_key: string;
  name: string | null;
  kind: "person" | "agent";
}
export interface UpdatePeerResponse {
  peer: Peer;
  /**
   * With preview: why the kind cannot be changed, and what to do about it.
   */
  refusals: string[];
  /**
   * What the change of kind does to stored data and to API keys.
   */
  warnings: string[];
  /**
   * With preview: the API keys that must first be pinned, moved to another Peer or revoked.
   */
  blocking_key_ids: string[];
}
export interface ListScopesResponse {
  scopes: Scope[];
  next_page_token: string;
}
export interface Scope {
  scope_path: string;
  private: boolean;
  member_keys: string[];
  /**
   * Whether it, or a scope above it, is declared shared.
   */
  shared: boolean;
  /**
   * The private scopes above it, nearest first. A reader must be a member of each of them too.
   */
  private_ancestors: string[];
}
export interface ListReadableScopesResponse {
  scope_paths: string[];
  next_page_token: string;
}
export interface SetScopeAccessResponse {
  /**
   * The member keys that match no existing Peer. Check them for misspellings.
   */
  unknown_keys: string[];
}
export interface UploadDocumentResponse {
  document_id: string;
  version_id: string;
  status: "accepted" | "unchanged" | "skipped";
  /**
   * False if the document is private to its uploader.
   */
  shared: boolean;
  /**
   * Set if it replaces a version that another Peer uploaded: that Peer's key.
   */
  replaced_peer_key: string | null;
}
export interface GetDocumentResponse {
  document_id: string;
  /**
   * Null if the reader may not read the document.
   */
  key: string | null;
  scope_path: string;
  /**
   * The newest version, which the fields down to `chunk_count` describe.
   */
  version_id: string;
  status: "pending" | "completed" | "repairable" | "terminal" | "superseded" | "deleted";
  attempt_count: number;
  last_error_class: string | null;
  /**
   * One sentence on why the file cannot be read.
   */
  error: string | null;
  /**
   * The number of candidates that the validator refused, by reason.
   */
  refused: {
    [k: string]: number;
  };
  chunk_count: number;
  /**
   * The newest version's pages that were not read in full. A completed version can have some.
   */
  unread_pages: UnreadPage[];
  /**
   * The version that search returns. An older version stays current until a newer one completes.
   */
  current_version_id: string | null;
  /**
   * The latest 100, newest first.
   */
  versions: Version[];
  /**
   * The first 1,000 statements that the current version supports and the reader may see.
   */
  knowledge: Knowledge[];
  /**
   * False if the document is private to its uploader.
   */
  shared: boolean;
  /**
   * This and the next are the newest version's. They are empty if the reader may not read it.
   */
  tags: string[];
  metadata: {
    [k: string]: string | number | boolean;
  };
  /**
   * The files in a ZIP file or an email, at any depth. Its status is pending while one of them is.
   */
  members: Member[];
  /**
   * The ZIP file or email that this document came out of.
   */
  container_id: string | null;
}
export interface UnreadPage {
  page: number;
  /**
   * low_confidence, no_text, time_limit, unreadable_font, damaged or ocr_failed.
   */
  reason: string;
  /**
   * The reason, in one sentence.
   */
  detail: string;
}
export interface Version {
  id: string;
  /**
   * Versions are numbered from 1.
   */
  number: number;
  status: "pending" | "completed" | "repairable" | "terminal" | "superseded" | "deleted";
  size: number;
  /**
   * In hex.
   */
  sha256: string;
  created_at: string;
  /**
   * The name under which it was uploaded, and is downloaded.
   */
  file_name: string;
  /**
   * Null if a connector stored it.
   */
  uploader_peer_key: string | null;
  uploader_name: string | null;
  /**
   * If it was restored, the number of the version that it repeats.
   */
  restored_from: number | null;
  /**
   * With `check_downloads`: why the reader cannot download it, in a sentence. Null if they can.
   */
  download_refusal: string | null;
}
export interface Member {
  /**
   * Its container's key, a slash, and its path there. Null if it was erased.
   */
  key: string | null;
  /**
   * Null if it was skipped.
   */
  document_id: string | null;
  /**
   * Null if it was skipped.
   */
  status: ("pending" | "completed" | "repairable" | "terminal" | "superseded" | "deleted") | null;
  /**
   * Why it is no document: too_large, too_many, too_deep, encrypted, corrupt, unsupported, empty, inline_image, key_taken or erased.
   */
  skipped: string | null;
  /**
   * One sentence on why it was skipped, or cannot be read.
   */
  error: string | null;
}
export interface ListChunksResponse {
  chunks: Chunk[];
  /**
   * Empty on the last page. It is refused once another version is in search.
   */
  next_page_token: string;
}
export interface Chunk {
  /**
   * The id that a search gives it.
   */
  id: string;
  /**
   * The words of a withheld statement are masked, here and in `heading`.
   */
  text: string;
  /**
   * Its page or slide.
   */
  page: number | null;
  heading: string | null;
  /**
   * Whether OCR read it from a picture, and so may have misread it.
   */
  ocr: boolean;
}
export interface ListDocumentsResponse {
  documents: Document[];
  next_page_token: string;
}
export interface Document {
  id: string;
  key: string;
  scope_path: string;
  /**
   * The status of the newest version.
   */
  status: "pending" | "completed" | "repairable" | "terminal" | "superseded" | "deleted";
  last_error_class: string | null;
  size: number;
  updated_at: string;
  /**
   * False if the document is private to its uploader.
   */
  shared: boolean;
  /**
   * This and the next are the newest version's.
   */
  tags: string[];
  metadata: {
    [k: string]: string | number | boolean;
  };
  /**
   * The ZIP file or email that this document came out of.
   */
  container_id: string | null;
}
export interface DeleteDocumentResponse {
  document_id: string;
  status: "pending" | "completed" | "repairable" | "terminal" | "superseded" | "deleted";
  /**
   * The number of statements that lost their last support.
   */
  retracted_count: number;
}
export interface CreateConnectorResponse {
  connector: Connector;
}
export interface Connector {
  name: string;
  /**
   * Null for a kind that is not built in.
   */
  kind: "folder" | "s3" | "git" | "web";
  location: string;
  scope_path: string;
  access_key_ref: string | null;
  secret_key_ref: string | null;
  region: string | null;
  interval_seconds: number;
  paused: boolean;
  /**
   * A sync is queued or under way.
   */
  syncing: boolean;
  /**
   * When a sync last read the whole source.
   */
  synced_at: string | null;
  /**
   * Why the last sync failed to read the whole source, if it did fail.
   */
  last_error_class: string | null;
  /**
   * The number of files that it tracks. skipped_count is how many of them it had to skip.
   */
  file_count: number;
  skipped_count: number;
  /**
   * This and the next are given to every document that it syncs.
   */
  tags: string[];
  metadata: {
    [k: string]: string | number | boolean;
  };
  source_kind: string;
  options: {
    [k: string]: string | number | boolean;
  };
  status: "paused" | "failing" | "syncing" | "incomplete" | "processing" | "in_step";
  /**
   * The number of files in each state that has any.
   */
  file_states: {
    [k: string]: number;
  };
}
export interface ListConnectorsResponse {
  connectors: Connector[];
  next_page_token: string;
  /**
   * The kinds of source that this server has.
   */
  source_kinds: string[];
}
export interface GetConnectorResponse {
  connector: Connector;
  /**
   * The first 100.
   */
  skipped_files: SkippedFile[];
}
export interface SkippedFile {
  /**
   * Empty if the file was erased.
   */
  path: string;
  error_class: string;
}
export interface ListConnectorFilesResponse {
  files: ConnectorFile[];
  next_page_token: string;
}
export interface ConnectorFile {
  /**
   * Null if the file was erased, as its name is erased with it.
   */
  path: string | null;
  state: "synced" | "processing" | "skipped" | "failed" | "overridden" | "unseen" | "partial";
  /**
   * Why it is in that state, such as too_large, corrupt or deleted.
   */
  reason: string | null;
  document_id: string | null;
}
export interface UpdateConnectorResponse {
  connector: Connector;
}
export interface SyncConnectorResponse {
  connector: Connector;
}
export interface DeleteConnectorResponse {}
export interface ListKnowledgeResponse {
  knowledge: Knowledge[];
  /**
   * Empty on the last page.
   */
  next_page_token: string;
}
export interface ExplainResponse {
  explanation: Explanation;
}
export interface Explanation {
  knowledge: Knowledge;
  /**
   * At most 100: supporting sources before those that are only context, and oldest first.
   */
  sources: Source[];
  /**
   * How many sources would be listed without that limit.
   */
  source_count: number;
  decisions: Decision[];
  history: LifecycleEvent[];
  /**
   * The statements that were edited, corrected or merged into this one.
   */
  replaces: string[];
  replaced_by: string | null;
  /**
   * The levels for which its subject currently consents.
   */
  consents: ("peer" | "scope" | "account")[];
  /**
   * The edges to statements that the reader may see: at most 100, newest first.
   */
  edges: Edge[];
  /**
   * The statements that an aggregate or a deduction was derived from.
   */
  input_ids: string[];
  /**
   * The later statement that superseded it.
   */
  outdated_by: string | null;
}
export interface Source {
  /**
   * Either this is set, or the next two are.
   */
  message_id: string | null;
  document_id: string | null;
  version_id: string | null;
  basis: "extracted" | "merged" | "confirmed" | "repeated" | "derived" | "forgotten";
  /**
   * Null when the source is only context, or the reader may not read it.
   */
  span: Span | null;
  /**
   * Its version was superseded or deleted, so it no longer counts.
   */
  withdrawn: boolean;
  /**
   * Null for a confirmation, a note or a correction.
   */
  producer: Producer | null;
  /**
   * The text of the span. This and what follows are null unless the reader may read the source.
   */
  words: string | null;
  said_at: string | null;
  speaker_key: string | null;
  document_key: string | null;
  page: number | null;
  /**
   * Up to 300 characters on each side of the words. Null for a curator who may see the words only because the statement awaits their review.
   */
  before: string | null;
  after: string | null;
  /**
   * This and the next are empty unless the statement inherits them for this reader.
   */
  tags: string[];
  metadata: {
    [k: string]: string | number | boolean;
  };
  /**
   * It does not itself support the statement. Such a source is listed only for those who may read it.
   */
  only_context: boolean;
}
export interface Span {
  start: number;
  end: number;
}
export interface Producer {
  provider: string;
  model: string;
  model_version: string;
  prompt_version: string;
  pipeline_version: string;
}
export interface Decision {
  id: string;
  /**
   * "a" or "b". Null for a decision that is at neither gate, such as consent.
   */
  gate: string | null;
  verdict: string;
  reason: string;
  /**
   * The level that it concerns.
   */
  target: "peer" | "scope" | "account";
  /**
   * The rule as it was then. Null when a person decided, or no rule was written.
   */
  rule: Rule | null;
  /**
   * Who did it, spelt as in the audit chain.
   */
  actor: string;
  /**
   * The person's key, if the actor is a person.
   */
  actor_key: string | null;
  /**
   * Shown only to its author and to curators.
   */
  note: string | null;
  created_at: string;
}
export interface Rule {
  id: string;
  version: number;
  /**
   * Null for the Account's own rule, and where the reader may not read the scope.
   */
  scope_path: string | null;
  target: "peer" | "scope" | "account";
  sensitivity: "public" | "internal" | "personal" | "restricted";
  gate_a: "auto_keep" | "auto_reject" | "review";
  minimum_evidence: "direct" | "indirect";
  gate_b: "auto_place" | "review";
  minimum_corroboration: number;
  /**
   * Days after a statement is placed until it needs revalidation. Null means never.
   */
  revalidate_days: number | null;
  /**
   * Days after a statement is placed until it expires. Null means never.
   */
  expire_days: number | null;
  actor: string;
  created_at: string;
  /**
   * Null while it is in force.
   */
  retired_at: string | null;
  /**
   * Whether a person's earlier statement is superseded without review if dream-time finds that they have contradicted it.
   */
  auto_supersede: boolean;
}
export interface LifecycleEvent {
  from_state:
    | "proposed"
    | "active"
    | "provisional"
    | "held"
    | "rejected"
    | "needs_revalidation"
    | "contested"
    | "superseded"
    | "expired"
    | "stale"
    | "redacted"
    | "retracted";
  to_state:
    | "proposed"
    | "active"
    | "provisional"
    | "held"
    | "rejected"
    | "needs_revalidation"
    | "contested"
    | "superseded"
    | "expired"
    | "stale"
    | "redacted"
    | "retracted";
  /**
   * "decision", or what else moved it, such as "date" or "support_withdrawn".
   */
  cause: string;
  decision_id: string | null;
  created_at: string;
}
export interface Edge {
  from_id: string;
  to_id: string;
  relation: "supports" | "contradicts";
  /**
   * The text of the statement at the edge's other end.
   */
  other_statement: string;
  producer: Producer;
  created_at: string;
  /**
   * Set once a curator has decided that both statements are true.
   */
  dismissed_at: string | null;
}
export interface RememberResponse {
  knowledge: Knowledge;
}
export interface BackfillNotesResponse {
  /**
   * One for each note, in order.
   */
  results: BackfillNoteResult[];
}
export interface BackfillNoteResult {
  outcome: "stored" | "inactive" | "stored_before" | "differs" | "refused";
  /**
   * Why it was refused.
   */
  reason: string;
}
export interface CorrectResponse {
  /**
   * The new statement.
   */
  knowledge: Knowledge;
}
export interface ForgetResponse {
  /**
   * Other people or a shared document also support the statement, so it stays on those sources.
   */
  kept_for_others: boolean;
}
export interface GetHistoryResponse {
  /**
   * Oldest first, from the latest 200 statements. One that held twice has two entries.
   */
  entries: HistoryEntry[];
}
export interface HistoryEntry {
  knowledge: Knowledge;
  /**
   * From its own dates, or else when it was said.
   */
  valid_from: string;
  /**
   * From its own dates, or when it was replaced or expired. Null if there is no such time.
   */
  valid_until: string | null;
  /**
   * Null if it has not ended.
   */
  ending: ("replaced" | "corrected" | "edited" | "merged" | "expired" | "withdrawn") | null;
  /**
   * When its ending was recorded. Null too if the statement has come back since.
   */
  ended_at: string | null;
  /**
   * The statement that took its place, if that is in this history.
   */
  successor_id: string | null;
  /**
   * Its first 20 sources.
   */
  sources: Source[];
}
export interface ListTimelineResponse {
  /**
   * By when each statement first held. One that held twice has two entries, on the same page.
   */
  entries: HistoryEntry[];
  /**
   * Empty on the last page.
   */
  next_page_token: string;
}
export interface ListReviewsResponse {
  reviews: Review[];
  next_page_token: string;
  /**
   * With include_total. The count stops at 10,000.
   */
  total: number | null;
}
export interface Review {
  knowledge: Knowledge;
  /**
   * Why it waits: a gate's reason, "contested", "aged" or "contradicted".
   */
  reason: string;
  /**
   * Its first 10 sources, with their supporting words.
   */
  sources: Source[];
  deferred_until: string | null;
  /**
   * The latest note on it, such as its subject's when they contested it.
   */
  note: string | null;
  /**
   * Up to five statements that were said later and contradict it, latest first.
   */
  rivals: Rival[];
}
export interface Rival {
  knowledge: Knowledge;
  sources: Source[];
}
export interface DecideResponse {
  decision_id: string;
  /**
   * The statement after the decision or, after an edit or a merge, its replacement. Null if the caller may no longer see it.
   */
  knowledge: Knowledge | null;
  /**
   * The id and the state of that statement.
   */
  knowledge_id: string;
  state:
    | "proposed"
    | "active"
    | "provisional"
    | "held"
    | "rejected"
    | "needs_revalidation"
    | "contested"
    | "superseded"
    | "expired"
    | "stale"
    | "redacted"
    | "retracted";
}
export interface DecideBatchResponse {
  /**
   * In the order of the request.
   */
  results: DecisionResult[];
}
export interface DecisionResult {
  /**
   * Null if it failed.
   */
  decided: DecideResponse | null;
  /**
   * If it failed: the error message and code that Decide would have returned.
   */
  error: string | null;
  code: string | null;
}
export interface ListRulesResponse {
  rules: Rule[];
  next_page_token: string;
  /**
   * Whether consent is recorded automatically, because the Account's subjects cannot be asked.
   */
  automatic_consent: boolean;
}
export interface SetRuleResponse {
  rule: Rule;
}
export interface RetireRuleResponse {}
export interface SetConsentPolicyResponse {}
export interface ListOwnKnowledgeResponse {
  knowledge: Knowledge[];
  next_page_token: string;
}
export interface GiveConsentResponse {
  knowledge: Knowledge;
}
export interface WithdrawConsentResponse {
  knowledge: Knowledge;
}
export interface ContestResponse {
  knowledge: Knowledge;
}
export interface ConfirmResponse {
  knowledge: Knowledge;
}
export interface RedactResponse {
  knowledge: Knowledge;
}
export interface NextQuestionResponse {
  /**
   * Null if there is nothing to ask now.
   */
  question: Question | null;
  /**
   * Set when the rate limit holds a question back: the time from which another can be asked.
   */
  next_at: string | null;
}
export interface Question {
  id: string;
  /**
   * The question, ready to be asked verbatim.
   */
  text: string;
  /**
   * The statement to validate. Its state says why it is asked about.
   */
  knowledge: Knowledge;
}
export interface AnswerQuestionResponse {
  answer: "confirmed" | "denied" | "unclear";
  /**
   * The statement's state after the answer.
   */
  state:
    | "proposed"
    | "active"
    | "provisional"
    | "held"
    | "rejected"
    | "needs_revalidation"
    | "contested"
    | "superseded"
    | "expired"
    | "stale"
    | "redacted"
    | "retracted";
}
export interface SetScopeSharingResponse {
  counts: SharingCounts;
}
export interface SharingCounts {
  /**
   * The scope, and the descendants that inherit its setting.
   */
  scopes: number;
  /**
   * With include_past: the active statements that become shared, or private again.
   */
  knowledge: number;
  /**
   * With include_past: the statements that are unchanged. Sharing leaves personal and restricted ones private, and unsharing leaves those that a curator has approved shared.
   */
  knowledge_kept: number;
}
export interface MakePrivateResponse {
  /**
   * The private statement. It has a new id if other sources keep the original shared.
   */
  knowledge: Knowledge;
}
export interface EraseResponse {
  /**
   * Null for a preview.
   */
  erasure_id: string | null;
  status: "preview" | "pending" | "completed" | "repairable";
  counts: ErasureCounts;
  /**
   * For a person who has erased themselves: a credential that reads this receipt for 30 days.
   */
  receipt_token: string | null;
  /**
   * In the preview of a person's erasure: their name, if they have one.
   */
  peer_name: string | null;
}
export interface ErasureCounts {
  people: number;
  sessions: number;
  messages: number;
  documents: number;
  versions: number;
  /**
   * Stored files that no other version refers to. Reported only to admins.
   */
  blobs: number;
  knowledge: number;
  /**
   * Statements that lose a source, and stay because they have another.
   */
  knowledge_kept: number;
  /**
   * Other people's messages and documents that name the person. They are kept. This count and the next are reported only to admins.
   */
  mentions: number;
  /**
   * Statements that name the person, and stay because they have another subject, or the scope.
   */
  knowledge_mentions: number;
  /**
   * API keys whose own Peer is the person.
   */
  keys: number;
  /**
   * Documents that lose their current version to the person's erasure, and are left as deleted.
   */
  documents_deleted: number;
  /**
   * ZIP files and emails that stay, and whose stored file holds an erased document. Nobody can download them any more. Erase them too to delete those bytes.
   */
  containers_kept: number;
}
export interface GetErasureResponse {
  erasure_id: string;
  status: "preview" | "pending" | "completed" | "repairable";
  receipt: Receipt;
  next_page_token: string;
  requested_at: string;
  completed_at: string | null;
  last_error_class: string | null;
  /**
   * This and the rest are as in a list of erasures.
   */
  of: ErasedItem;
  actor: string;
  actor_key: string | null;
  actor_name: string | null;
  reference: string | null;
}
export interface Receipt {
  counts: ErasureCounts;
  erased: ErasedItem[];
  /**
   * Returned only to admins. Mentions that have since been erased are left out.
   */
  mentions: Mention[];
}
export interface ErasedItem {
  type: "person" | "session" | "message" | "document" | "version" | "blob" | "knowledge";
  id: string;
}
export interface Mention {
  type: "person" | "session" | "message" | "document" | "version" | "blob" | "knowledge";
  id: string;
  /**
   * Empty in a private scope of which the caller is not a member. Only type and id are then set.
   */
  scope_path: string;
  session_id: string | null;
  speaker_key: string | null;
  document_key: string | null;
  /**
   * A statement, or 300 characters of a message around the name. Null unless asked for, and for a statement that is redacted or whose supporting words are masked.
   */
  words: string | null;
}
export interface ListErasuresResponse {
  erasures: Erasure[];
  next_page_token: string;
}
export interface Erasure {
  id: string;
  status: "preview" | "pending" | "completed" | "repairable";
  /**
   * The item whose erasure was requested.
   */
  of: ErasedItem;
  /**
   * Who did it, spelt as in the audit chain.
   */
  actor: string;
  requested_at: string;
  completed_at: string | null;
  counts: ErasureCounts;
  /**
   * The key of the person who did it. Null for an API key, and once that person is erased.
   */
  actor_key: string | null;
  /**
   * That person's name, or the API key's.
   */
  actor_name: string | null;
  /**
   * Null if none was given, or if it named a person who was erased later.
   */
  reference: string | null;
}
export interface ListSessionsResponse {
  sessions: Session[];
  /**
   * Empty on the last page.
   */
  next_page_token: string;
}
export interface Session {
  session_id: string;
  scope_path: string;
  /**
   * Whether it is a group conversation, and not the reader's own.
   */
  group: boolean;
  /**
   * This and the next two cover all of its messages, whatever the filter.
   */
  message_count: number;
  first_message_at: string;
  last_message_at: string;
}
export interface ListMessagesResponse {
  /**
   * By occurred_at. Those of one moment are in the order in which they were sent.
   */
  messages: Message[];
  /**
   * Empty on the last page.
   */
  next_page_token: string;
}
export interface Message {
  message_id: string;
  role: "user" | "assistant" | "system" | "tool";
  /**
   * The words of a forgotten or withheld statement are masked.
   */
  content: string;
  /**
   * This and the next are its speaker's. Null for a reply that no agent is recorded as having sent.
   */
  peer_key: string | null;
  peer_name: string | null;
  /**
   * In the speaker's own offset.
   */
  occurred_at: string;
  tags: string[];
  metadata: {
    [k: string]: string | number | boolean;
  };
}
export interface SearchResponse {
  /**
   * Best first.
   */
  candidates: Candidate[];
  /**
   * Set when results may be incomplete: the embedder failed, or vectors are still being computed.
   */
  warnings: string[];
  /**
   * Whether results were cut or left out to fit budget_chars.
   */
  truncated: boolean;
}
export interface Candidate {
  type: "knowledge" | "message" | "chunk";
  id: string;
  text: string;
  /**
   * Between 0 and 1, and comparable only within one response.
   */
  score: number;
  /**
   * The messages that it came from. For a message, its own id.
   */
  source_message_ids: string[];
  scope_path: string;
  /**
   * A message's speaker, or the subject of knowledge.
   */
  peer_key: string | null;
  /**
   * When it was first said, in the speaker's own offset.
   */
  said_at: string;
  /**
   * Null except for knowledge.
   */
  state:
    | (
        | "proposed"
        | "active"
        | "provisional"
        | "held"
        | "rejected"
        | "needs_revalidation"
        | "contested"
        | "superseded"
        | "expired"
        | "stale"
        | "redacted"
        | "retracted"
      )
    | null;
  /**
   * The documents that it came from. For a chunk, its own document.
   */
  source_document_ids: string[];
  /**
   * This and the next two locate a chunk: its document's key, its page or slide, and its headings.
   */
  document_key: string | null;
  page: number | null;
  heading: string | null;
  /**
   * Whether it is a chunk that OCR read from a picture, which may have misread it.
   */
  ocr: boolean;
  /**
   * When knowledge was last said.
   */
  last_said_at: string | null;
  /**
   * The ids of later statements that contradict it or, for a message, its facts. Only those that the reader may see are listed.
   */
  contradicted_by: string[];
  /**
   * Like contradicted_by, but the ids of earlier statements.
   */
  contradicts: string[];
  /**
   * A message's role. Null for anything else.
   */
  role: ("user" | "assistant" | "system" | "tool") | null;
  /**
   * This and the next are the offsets of the passage in its message, in code points.
   */
  start: number | null;
  end: number | null;
  /**
   * This and the next are a message's own, or those that a statement or a chunk inherits.
   */
  tags: string[];
  metadata: {
    [k: string]: string | number | boolean;
  };
  /**
   * How knowledge is known to follow from its source. Null for anything else.
   */
  support: ("verbatim" | "verified" | "given" | "unchecked") | null;
  /**
   * Null unless it is a note, which was stored as given and not extracted.
   */
  note_by: ("person" | "agent" | "assistant") | null;
  /**
   * Whose note it is: the person, the agent, or the person whose assistant wrote it.
   */
  author_key: string | null;
  /**
   * The name of a message's speaker, if they have one.
   */
  peer_name: string | null;
  /**
   * In order. Empty unless `highlight` was set, and for a result that matches only by meaning.
   */
  highlights: Highlight[];
}
export interface Highlight {
  start: number;
  end: number;
}
export interface GetContextResponse {
  cards: Card[];
  text: string;
  /**
   * Whether anything was left out to fit budget_chars.
   */
  truncated: boolean;
  /**
   * Set when the context may be incomplete, as for a search.
   */
  warnings: string[];
}
export interface Card {
  type:
    | "profile"
    | "session"
    | "scope"
    | "groups"
    | "instructions"
    | "relevant"
    | "documents"
    | "notes";
  /**
   * The reader's key, the session's id, or the scope's path.
   */
  key: string;
  title: string;
  /**
   * The entries that fit in the context's `text`. One that is on several cards is written once.
   */
  entries: CardEntry[];
}
export interface CardEntry {
  /**
   * Knowledge, or in a session's card a message.
   */
  type: "knowledge" | "message" | "chunk";
  id: string;
  /**
   * A message's text may be truncated.
   */
  text: string;
  /**
   * A message's speaker, or the subject of knowledge.
   */
  peer_key: string | null;
  /**
   * When it was first said, in the speaker's own offset.
   */
  said_at: string;
  relevant_from: string | null;
  relevant_until: string | null;
  /**
   * Null except for knowledge.
   */
  state:
    | (
        | "proposed"
        | "active"
        | "provisional"
        | "held"
        | "rejected"
        | "needs_revalidation"
        | "contested"
        | "superseded"
        | "expired"
        | "stale"
        | "redacted"
        | "retracted"
      )
    | null;
  source_message_ids: string[];
  source_document_ids: string[];
  /**
   * When knowledge was last said.
   */
  last_said_at: string | null;
  /**
   * The ids of later statements that contradict it. Only those that the reader may see are listed.
   */
  contradicted_by: string[];
  /**
   * Like contradicted_by, but the ids of earlier statements.
   */
  contradicts: string[];
  /**
   * A message's role. Null for anything else.
   */
  role: ("user" | "assistant" | "system" | "tool") | null;
  /**
   * This and the next are the offsets of the passage in its message, in code points.
   */
  start: number | null;
  end: number | null;
  /**
   * This and the next locate a chunk: its document's key, and its page or slide.
   */
  document_key: string | null;
  page: number | null;
  /**
   * Whether it is a chunk that OCR read from a picture, which may have misread it.
   */
  ocr: boolean;
  /**
   * This and the next are a message's own, or those that a statement or a chunk inherits.
   */
  tags: string[];
  metadata: {
    [k: string]: string | number | boolean;
  };
  /**
   * How knowledge is known to follow from its source. Null for anything else.
   */
  support: ("verbatim" | "verified" | "given" | "unchecked") | null;
  /**
   * Null unless it is a note, which was stored as given and not extracted.
   */
  note_by: ("person" | "agent" | "assistant") | null;
  /**
   * Whose note it is: the person, the agent, or the person whose assistant wrote it.
   */
  author_key: string | null;
}
export interface PreviewReaderResponse {
  context: GetContextResponse;
  /**
   * Null without a query.
   */
  search: SearchResponse | null;
}
export interface RebuildResponse {
  run_id: string;
}
export interface ListIndexesResponse {
  indexes: Index[];
  /**
   * Provider, model and width. Null while the embedder cannot be reached.
   */
  embedder: string | null;
  /**
   * The error that is delaying the remaining indexing, if any.
   */
  last_error_class: string | null;
  /**
   * Whether an indexing run has failed, and waits to be requeued.
   */
  failed: boolean;
  /**
   * Whether a rebuild or a re-embedding is under way.
   */
  rebuilding: boolean;
  /**
   * The paths of scopes with much text that the English-only embedder cannot read.
   */
  scopes_needing_multilingual: string[];
}
export interface Index {
  /**
   * keywords, vectors, recall, entities or cards.
   */
  name: string;
  /**
   * done and total count messages, statements and document versions.
   */
  done: number;
  total: number;
}
export interface AskResponse {
  /**
   * False if no answer was found. `answer` then says so, and there are no citations.
   */
  answered: boolean;
  answer: string;
  /**
   * The statements, passages and chunks that the answer rests on, as a search returns them.
   */
  citations: Candidate[];
  mode: "generated" | "extractive";
  /**
   * A generated answer, sentence by sentence.
   */
  sentences: AnswerSentence[];
  /**
   * With no model and no answer: the nearest matches, which do not seem to answer the question.
   */
  related: Candidate[];
  /**
   * A search's warnings, and one if the verifier had sentences left out.
   */
  warnings: string[];
  /**
   * Whether anything was cut or left out to fit budget_chars.
   */
  truncated: boolean;
}
export interface AnswerSentence {
  text: string;
  /**
   * The positions in `citations`, from 0, of what supports it.
   */
  citation_indexes: number[];
}
export interface CreateAccountResponse {
  account_id: string;
  /**
   * An API key with the member role at the root scope.
   */
  api_key: string;
  /**
   * An API key with the admin role at the root scope.
   */
  admin_key: string;
}
export interface CreateKeyResponse {
  key_id: string;
  api_key: string;
}
export interface ListKeysResponse {
  keys: Key[];
  next_page_token: string;
}
export interface Key {
  id: string;
  name: string;
  peer_key: string | null;
  pinned: boolean;
  grants: Grant[];
  created_at: string;
  revoked_at: string | null;
  /**
   * An opaque value that changes with its name, its Peer, its pin and its grants.
   */
  version: string;
}
export interface Grant {
  scope_path: string;
  /**
   * The role that it allows. A deny has no role: it removes all access.
   */
  role: ("reader" | "member" | "curator" | "admin") | null;
  deny: boolean;
}
export interface UpdateKeyResponse {
  key: Key;
}
export interface RotateKeyResponse {
  key_id: string;
  api_key: string;
}
export interface RevokeKeyResponse {}
export interface VerifyAuditResponse {
  chains: Chain[];
}
export interface Chain {
  account_id: string;
  /**
   * The number of entries that passed verification.
   */
  entry_count: number;
  /**
   * The last verified entry, as ACCOUNT:NUMBER:HASH. Keep it elsewhere, for a later check.
   */
  head: string;
  /**
   * The number of the first entry that is altered or missing, or that differs from an earlier head. Null when the chain is intact.
   */
  broken_entry: number | null;
  /**
   * An Account passes only if `broken_entry` is null and this has no fault.
   */
  contents: ContentCheck | null;
}
export interface ContentCheck {
  /**
   * The stored messages that were checked.
   */
  message_count: number;
  /**
   * The stored document versions that were checked.
   */
  version_count: number;
  fault_count: number;
  /**
   * The first 100.
   */
  faults: ContentFault[];
}
export interface ContentFault {
  type: "message" | "version" | "erasure";
  id: string;
  reason: "altered" | "never_accepted" | "missing" | "not_erased";
}
export interface SignInResponse {
  token: string;
  expires_at: string;
}
export interface SignOutResponse {}
export interface GetSelfResponse {
  person: Person;
  /**
   * The Account's name.
   */
  account: string;
  /**
   * What their grants let them do in at least one scope.
   */
  permissions: (
    | "read"
    | "ingest"
    | "inspect"
    | "administer"
    | "operate"
    | "provision"
    | "extract"
    | "index"
    | "reconcile"
    | "process"
    | "sync"
    | "collect"
    | "sign_in"
    | "self"
    | "curate"
    | "govern"
    | "sweep"
    | "follow_up"
    | "purge"
    | "receipt"
    | "rebuild"
    | "dream"
    | "export"
    | "import"
    | "verify"
    | "deliver"
  )[];
}
export interface Person {
  peer_key: string;
  name: string | null;
  grants: Grant[];
  created_at: string;
  /**
   * An opaque value that changes with their grants.
   */
  version: string;
}
export interface ChangePasswordResponse {}
export interface CreateFirstPersonResponse {
  person: Person;
}
export interface CreatePersonResponse {
  person: Person;
}
export interface ListPeopleResponse {
  people: Person[];
  next_page_token: string;
}
export interface UpdatePersonResponse {
  person: Person;
}
export interface DeletePersonResponse {
  /**
   * The keys that were pinned to them, and that this call revoked.
   */
  revoked_key_count: number;
}
export interface ListLanesResponse {
  lanes: Lane[];
}
export interface Lane {
  name: string;
  /**
   * Includes delayed work.
   */
  pending: number;
  running: number;
  failed: number;
  /**
   * How long ago its oldest unfinished work first fell due. Null when none has.
   */
  oldest_seconds: number | null;
}
export interface ListCircuitsResponse {
  circuits: Circuit[];
  /**
   * Only transient failures count toward a circuit, so a refused key is listed only here.
   */
  failed_calls: FailedCall[];
}
export interface Circuit {
  role: "ingest_extractor" | "dream_reasoner" | "embedder" | "verifier";
  /**
   * A hash of the provider, its URL and the model.
   */
  endpoint: string;
  state: "closed" | "open" | "half_open";
  /**
   * The number of consecutive failures.
   */
  failures: number;
  open_until: string | null;
}
export interface FailedCall {
  role: "ingest_extractor" | "dream_reasoner" | "embedder" | "verifier";
  model: string;
  error_class: string;
  /**
   * What to check or change.
   */
  remedy: string;
  called_at: string;
}
export interface ListFailedRunsResponse {
  runs: FailedRun[];
  next_page_token: string;
}
export interface FailedRun {
  /**
   * An extraction run has the same id as its message.
   */
  id: string;
  kind: string;
  lane: string;
  /**
   * "repairable" or "terminal".
   */
  status: string;
  attempt_count: number;
  last_error_class: string;
  finished_at: string;
  /**
   * What to do before it is requeued, or in place of that.
   */
  remedy: string;
  /**
   * Null unless asked for, for a run of the whole Account, and in a private scope of which the caller is not a member.
   */
  source: RunSource | null;
}
export interface RunSource {
  scope_path: string;
  document_id: string | null;
  /**
   * Null if the document is private to somebody else.
   */
  document_key: string | null;
  /**
   * A message's speaker.
   */
  peer_key: string | null;
  /**
   * When the message was sent, in the speaker's own offset.
   */
  occurred_at: string | null;
  /**
   * This and the next name the message's session. Null unless the caller took part in it.
   */
  session_id: string | null;
  group: boolean | null;
  connector_name: string | null;
}
export interface RequeueResponse {
  requeued_count: number;
}
export interface SweepResponse {
  run_ids: string[];
}
export interface ReconcileResponse {
  run_id: string;
}
export interface DreamResponse {
  /**
   * Empty if no knowledge has changed.
   */
  run_ids: string[];
}
export interface ListDreamsResponse {
  runs: DreamRun[];
  next_page_token: string;
}
export interface DreamRun {
  id: string;
  scope_id: string;
  /**
   * Null if the scope has been erased.
   */
  scope_path: string | null;
  /**
   * "hourly", "admin" or "idle".
   */
  trigger: string;
  /**
   * "pending", "completed", "repairable" or "terminal".
   */
  status: string;
  /**
   * "passed", "skipped" or "superseded". Null until the run has decided.
   */
  decision: string | null;
  /**
   * Why it was skipped: "no_changes", "too_few_changes", "not_idle", "too_soon" or "budget". After a pass, "needs_model" if the reasoner is the local provider.
   */
  reason: string | null;
  counts: DreamCounts;
  last_error_class: string | null;
  created_at: string;
  finished_at: string | null;
}
export interface DreamCounts {
  passes: number;
  /**
   * The changed statements that were processed. For a skipped run: those that are waiting, counted only until they exceed what one pass processes.
   */
  changes: number;
  /**
   * Statements that were merged into a duplicate.
   */
  merged: number;
  aggregates: number;
  supports: number;
  contradictions: number;
  /**
   * Statements that a later one superseded, by rule.
   */
  superseded: number;
  deductions: number;
  /**
   * Edges and deductions that the validator or the governance service refused.
   */
  refused: number;
  /**
   * Changes that were marked as processed without comparison, because the provider declined to answer about them.
   */
  declined: number;
}
export interface GetDreamResponse {
  run: DreamRun;
}
export interface VerifyStatementsResponse {
  run: Verification;
}
export interface Verification {
  id: string;
  preview: boolean;
  /**
   * "pending", "completed", "repairable" or "terminal".
   */
  status: string;
  counts: VerificationCounts;
  /**
   * Null except in a preview.
   */
  cost: VerificationCost | null;
  /**
   * "needs_model" if the verifier is the local provider, which can only find what is verbatim.
   */
  reason: string | null;
  /**
   * The first 100 of the statements that were kept.
   */
  kept_ids: string[];
  /**
   * While it is pending, what it waits for, such as "budget_reserved" or "circuit_open".
   */
  last_error_class: string | null;
  created_at: string;
  finished_at: string | null;
}
export interface VerificationCounts {
  /**
   * The unchecked statements when it was queued. Aggregates follow their inputs, and are left out.
   */
  statements: number;
  /**
   * Those that restate a source, and so need no call.
   */
  verbatim: number;
  /**
   * Those that the verifier confirmed.
   */
  verified: number;
  /**
   * Those that it refused, and that are now retracted.
   */
  retracted: number;
  /**
   * Those that it refused, and that stay because a person has confirmed or approved them.
   */
  kept: number;
  /**
   * Those that stay unchecked: there is no verifier, it gave no usable answer, or a source is masked or cannot be read.
   */
  undecided: number;
}
export interface VerificationCost {
  statements: number;
  calls: number;
  estimated_input_tokens: number;
}
export interface ListVerificationsResponse {
  /**
   * The latest 20, newest first.
   */
  runs: Verification[];
}
export interface GetVerificationResponse {
  run: Verification;
}
export interface CheckNamesResponse {
  /**
   * The first 1,000, by kind.
   */
  odd_names: OddName[];
  odd_name_count: number;
  /**
   * Sessions and documents are only counted, as their names may be private.
   */
  session_count: number;
  document_count: number;
}
export interface OddName {
  kind:
    | "account"
    | "peer_key"
    | "peer_name"
    | "scope"
    | "member"
    | "rule"
    | "connector"
    | "key_name"
    | "key_grant"
    | "person_grant";
  /**
   * Exactly as it is stored.
   */
  name: string;
  /**
   * What it belongs to: a Peer's key, a scope's path, a connector's name or an API key's id.
   */
  holder: string | null;
}
export interface ListModelRolesResponse {
  /**
   * A role that is not listed uses the deployment's model.
   */
  roles: ModelChoice[];
  /**
   * The provider and the model that each role has without an override of its own.
   */
  defaults: ModelChoice[];
}
export interface ModelChoice {
  role: "ingest_extractor" | "dream_reasoner" | "embedder" | "verifier";
  provider: "openai" | "local";
  model: string | null;
  base_url: string | null;
  api_key_ref: string | null;
  context_tokens: number | null;
}
export interface SetModelRoleResponse {}
export interface ResetModelRoleResponse {}
export interface CheckModelsResponse {
  checks: ModelCheck[];
}
export interface ModelCheck {
  role: "ingest_extractor" | "dream_reasoner" | "embedder" | "verifier";
  /**
   * The model that serves the role or, after a failure, what to fix.
   */
  summary: string;
  /**
   * Null when the model answered.
   */
  error_class: string | null;
}
export interface GetUsageResponse {
  usage: Usage[];
  daily_tokens: number | null;
  tokens_today: number;
}
export interface Usage {
  day: string;
  role: "ingest_extractor" | "dream_reasoner" | "embedder" | "verifier";
  provider: "openai" | "local";
  model: string;
  prompt_version: string | null;
  /**
   * Repairs and failures count as calls too.
   */
  calls: number;
  repairs: number;
  failures: number;
  input_tokens: number;
  output_tokens: number;
}
export interface SetBudgetResponse {}
export interface CreateWebhookResponse {
  webhook: Webhook;
  /**
   * Starts with whsec_. It is not shown again.
   */
  secret: string;
}
export interface Webhook {
  id: string;
  url: string;
  event_types: string[];
  state: "active" | "paused" | "disabled";
  created_at: string;
  last_delivered_at: string | null;
  /**
   * Since when every request has failed. Null after a success, as are the next two.
   */
  failing_since: string | null;
  last_error_class: string | null;
  /**
   * The HTTP status of the latest failure, if the endpoint answered.
   */
  last_status_code: number | null;
  /**
   * The deliveries that have not been tried yet.
   */
  pending_count: number;
  /**
   * Those that have failed, and will be tried again.
   */
  retrying_count: number;
  /**
   * Those that were given up.
   */
  failed_count: number;
  /**
   * Until when requests are also signed with the secret from before the last rotation.
   */
  old_secret_expires_at: string | null;
}
export interface ListWebhooksResponse {
  webhooks: Webhook[];
  next_page_token: string;
}
export interface GetWebhookResponse {
  webhook: Webhook;
}
export interface UpdateWebhookResponse {
  webhook: Webhook;
}
export interface DeleteWebhookResponse {}
export interface RotateWebhookSecretResponse {
  webhook: Webhook;
  /**
   * Starts with whsec_. It is not shown again.
   */
  secret: string;
}
export interface SendWebhookTestResponse {
  delivery: WebhookDelivery;
}
export interface WebhookDelivery {
  /**
   * The webhook-id header of each of its requests.
   */
  id: string;
  event_type: string;
  /**
   * The request's body, which is JSON.
   */
  payload: string;
  status: "pending" | "retrying" | "delivered" | "failed";
  attempt_count: number;
  last_error_class: string | null;
  /**
   * Null if the endpoint did not answer.
   */
  last_status_code: number | null;
  created_at: string;
  last_attempt_at: string | null;
  /**
   * The earliest time of its next try.
   */
  next_attempt_at: string | null;
}
export interface ListWebhookDeliveriesResponse {
  deliveries: WebhookDelivery[];
  next_page_token: string;
}
export interface RetryWebhookDeliveriesResponse {
  retried_count: number;
}
