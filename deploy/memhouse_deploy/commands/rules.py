"""`rule`."""

from argparse import Namespace

from memhouse.governance.v1 import review_pb2 as pb
from memhouse_deploy.commands.remote import Answer, call, fields_for, pages
from memhouse_deploy.settings import Settings
from memhouse_deploy.terminal import print_json, print_one, print_table


def _row(rule: Answer) -> Answer:
    keeps, places = rule["gate_a"] == "auto_keep", rule["gate_b"] == "auto_place"
    return {
        "id": rule["id"],
        "scope_path": rule["scope_path"] or "(Account)",
        **{name: rule[name] for name in ("target", "sensitivity")},
        "version": f"{rule['version']}" + " (retired)" * bool(rule["retired_at"]),
        "gate_a": rule["gate_a"] + " if direct" * (keeps and rule["minimum_evidence"] == "direct"),
        "gate_b": rule["gate_b"] + f" from {rule['minimum_corroboration']}" * places,
        **{name: rule[name] for name in ("revalidate_days", "expire_days")},
        "auto_supersede": "yes" if rule["auto_supersede"] else None,
    }


async def list_all(arguments: Namespace, settings: Settings) -> None:
    only = {"scope_path": arguments.scope, "include_retired": arguments.retired}
    answers = [page async for page in pages(settings, "admin_key", pb.ListRulesRequest, **only)]
    rules = [rule for answer in answers for rule in answer["rules"]]
    automatic = answers[0]["automatic_consent"]
    if arguments.json:
        print_json({"rules": rules, "automatic_consent": automatic})
        return
    print_table(list(map(_row, rules)), "No rules, so every statement waits for review.")
    if automatic:
        print("Consent is recorded as automatic.")


async def set_rule(arguments: Namespace, settings: Settings) -> None:
    fields = fields_for(pb.SetRuleRequest, arguments)
    print_one(arguments, await call(settings, "token", pb.SetRuleRequest, **fields), "rule", _row)


async def retire(arguments: Namespace, settings: Settings) -> None:
    await call(settings, "token", pb.RetireRuleRequest, rule_id=arguments.rule_id)
    print("Retired.")


async def set_consent(arguments: Namespace, settings: Settings) -> None:
    automatic = arguments.policy == "automatic"
    await call(settings, "token", pb.SetConsentPolicyRequest, automatic_consent=automatic)
    print("Consent is now recorded as automatic." if automatic else "Subjects are now asked.")
