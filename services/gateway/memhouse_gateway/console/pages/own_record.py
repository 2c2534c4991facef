"""About me: a person's say over what is held about them."""

from starlette.responses import Response

from memhouse.wire.json_codec import Json
from memhouse_gateway.console.sign_in import signed_out
from memhouse_gateway.console.visit import Page, Visit, submits

SAY = {
    "consent": submits("GiveConsent", "Your consent is recorded."),
    "withdraw": submits("WithdrawConsent", "Your consent is withdrawn."),
    "confirm": submits("Confirm", "You have confirmed it."),
    "contest": submits("Contest", "It is out of reads until a curator decides, or you confirm it."),
    "redact": submits("Redact", "It is redacted, and its supporting words are masked."),
}


async def own_record(visit: Visit) -> Json:
    return await visit.page("ListOwnKnowledge")


async def change_password(visit: Visit) -> Response:
    await visit.submit("ChangePassword")
    return signed_out(visit.request, "Your password is changed. Sign in with the new one.")


PAGES = [Page("/me", "me", own_record, SAY | {"password": change_password})]
