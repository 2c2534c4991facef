"""The admin service's RPCs, its schedule, and its work on the `reconciler` lane."""

from datetime import timedelta
from functools import partial

from memhouse_admin.administration import AdminService
from memhouse_admin.gauges import keep_reporting
from memhouse_admin.model_settings import ModelService
from memhouse_admin.operations import OperationsService
from memhouse_admin.passwords import Passwords
from memhouse_admin.people import PeopleService
from memhouse_admin.reconciler import Reconciler
from memhouse_admin.schedule import Schedule
from memhouse_admin.sign_in import SignIn
from memhouse_lanes.service import Service, Wiring
from memhouse_models.gateway import ModelGateway
from memhouse_store.runs import Kind


def build(
    wiring: Wiring, gateway: ModelGateway, token_lasts: timedelta, *, gauges: bool
) -> Service:
    store = wiring.store
    sign_in = SignIn(store, wiring.signer, Passwords(), token_lasts)
    return Service(
        servicers=[
            AdminService(wiring),
            PeopleService(wiring, sign_in),
            OperationsService(store, wiring.broker),
            ModelService(store, gateway),
        ],
        handlers={Kind.RECONCILE: Reconciler(store).run},
        loops=[Schedule(store).keep, *[partial(keep_reporting, store)] * gauges],
    )
