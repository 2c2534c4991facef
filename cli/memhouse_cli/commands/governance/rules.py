"""`rule`: the gate rules, which say what is accepted automatically and what needs review."""

import click

from memhouse.governance.v1 import review_pb2 as pb
from memhouse.wire.json_codec import Json
from memhouse_cli import options
from memhouse_cli.output import print_json, print_one, print_table
from memhouse_cli.parsing import Group
from memhouse_cli.rpc import call, fetch_pages
from memhouse_deploy.settings import Settings

group = Group(
    "rule",
    help="See and change the gate rules, which say what is accepted automatically and what "
    "waits for a curator. Sign in to change them.",
)


@group.command("list")
@click.option("--scope", metavar="PATH", help="List only the rules that apply to this scope.")
@click.option("--retired", is_flag=True, help="Also list earlier versions.")
@options.as_json
async def list_rules(settings: Settings, scope: str | None, retired: bool, as_json: bool) -> None:
    """List the rules in force."""
    filters = {"scope_path": scope, "include_retired": retired}
    pages = [
        page async for page in fetch_pages(settings, "admin_key", pb.ListRulesRequest, **filters)
    ]
    rules = [rule for page in pages for rule in page["rules"]]
    automatic = pages[0]["automatic_consent"]
    if as_json:
        print_json({"rules": rules, "automatic_consent": automatic})
        return
    print_table(list(map(_row, rules)), "No rules, so every statement waits for review.")
    if automatic:
        print("Consent is recorded as automatic.")


@group.command("set")
@click.argument(
    "target",
    type=click.Choice(options.TARGETS),
    metavar="TARGET",
    help="The rule is for statements meant for this level: peer (one person), scope or account.",
)
@click.argument(
    "sensitivity",
    type=click.Choice(options.SENSITIVITIES),
    metavar="SENSITIVITY",
    help="The rule is for statements of this sensitivity: public, internal, personal or "
    "restricted.",
)
@click.option(
    "--scope",
    metavar="PATH",
    help="The scope that the rule belongs to. By default, the whole Account.",
)
@click.option(
    "--gate-a",
    required=True,
    type=click.Choice(("auto_keep", "auto_reject", "review")),
    help="Whether a new statement is kept, rejected, or left for a curator.",
)
@click.option(
    "--gate-b",
    required=True,
    type=click.Choice(("auto_place", "review")),
    help="Whether a kept statement is shown to its readers, or left for a curator.",
)
@click.option(
    "--minimum-evidence",
    type=click.Choice(("direct", "indirect")),
    help="With direct, auto_keep applies only to what people say about themselves. By "
    "default, indirect.",
)
@click.option(
    "--minimum-corroboration",
    type=int,
    metavar="N",
    help="How many different speakers and documents auto_place needs. By default, 1.",
)
@click.option(
    "--revalidate-days",
    type=int,
    metavar="N",
    help="Check a statement again after this many days. By default, never.",
)
@click.option(
    "--expire-days",
    type=int,
    metavar="N",
    help="Expire a statement after this many days. By default, never.",
)
@click.option(
    "--auto-supersede",
    is_flag=True,
    help="If dream-time finds that a person has contradicted their own earlier statement, "
    "replace it without review.",
)
@click.option(
    "--replaces-version",
    type=int,
    metavar="N",
    help="Fail unless this is the version in force. 0 means that there is none.",
)
@options.as_json
async def set_rule(
    settings: Settings,
    target: str,
    sensitivity: str,
    scope: str | None,
    gate_a: str,
    gate_b: str,
    minimum_evidence: str | None,
    minimum_corroboration: int | None,
    revalidate_days: int | None,
    expire_days: int | None,
    auto_supersede: bool,
    replaces_version: int | None,
    as_json: bool,
) -> None:
    """Create a rule, or replace it with a new version.

    The whole rule is replaced: an option that you leave out returns to its default.
    """
    response = await call(
        settings,
        "token",
        pb.SetRuleRequest,
        target=target,
        sensitivity=sensitivity,
        scope_path=scope,
        gate_a=gate_a,
        gate_b=gate_b,
        minimum_evidence=minimum_evidence,
        minimum_corroboration=minimum_corroboration,
        revalidate_days=revalidate_days,
        expire_days=expire_days,
        auto_supersede=auto_supersede,
        replaces_version=replaces_version,
    )
    print_one(response, "rule", _row, as_json=as_json)


@group.command()
@click.argument("rule_id", metavar="ID", help="The rule's id.")
async def retire(settings: Settings, rule_id: str) -> None:
    """Retire a rule, so that the nearest rule above it applies."""
    await call(settings, "token", pb.RetireRuleRequest, rule_id=rule_id)
    print("Retired.")


@group.command("consent")
@click.argument(
    "policy",
    type=click.Choice(("ask", "automatic")),
    help="automatic records consent without asking. It is meant for an archive or a "
    "benchmark, whose people cannot be reached.",
)
async def set_consent_policy(settings: Settings, policy: str) -> None:
    """Choose whether people are asked for their consent."""
    automatic = policy == "automatic"
    await call(settings, "token", pb.SetConsentPolicyRequest, automatic_consent=automatic)
    print("Consent is now recorded as automatic." if automatic else "Subjects are now asked.")


def _row(rule: Json) -> Json:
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
