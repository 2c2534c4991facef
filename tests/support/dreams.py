"""Sets up statements for the tests of dream-time, and reads the results of its passes."""

CORK, LEEDS, OSLO = (f"Orla lives in {city}." for city in ("Cork", "Leeds", "Oslo"))


def on(day):
    """The request field that dates a message to noon on that day."""
    return {"occurred_at": f"{day}T12:00:00Z"}


def counted(run):
    """A dream run's counts that are not zero."""
    return {name: int(count) for name, count in run["counts"].items() if int(count)}


async def says(team, statement, day=None, **claim):
    """Have Orla say a statement about herself in the first person, and return its id."""
    words = statement.replace("Orla", "I", 1)
    words = words.replace("I has", "I have").replace("I is", "I am").replace("s in ", " in ")
    return await team.states(words, statement, place=on(day) if day else (), **claim)


async def pet(team, name, day=None, **claim):
    """Store that Orla has a pet of this name."""
    return await says(team, f"Orla has a pet named {name}.", day, **claim)


async def moves(team, **claim):
    """Store that Orla lived in Cork and then in Leeds, run a pass, and return both ids."""
    team.model.relates(LEEDS, "contradicts", CORK)
    cork = await says(team, CORK, "2024-01-10", **claim)
    leeds = await says(team, LEEDS, "2025-03-01", **claim)
    await team.dream()
    return cork, leeds


async def known(team, peer="orla", **fields):
    """The knowledge that a peer can read, keyed by statement."""
    return {each["statement"]: each for each in await team.agent.knowledge(peer, **fields)}


async def facts(team, query, peer="orla", **fields):
    """The texts of the statements that a search finds."""
    return await team.agent.found(query, peer, types=["knowledge"], **fields)


async def context(team, peer="orla", **fields):
    return await team.agent.call("POST", "context", scope_path="/team", peer_key=peer, **fields)


async def watermarks(site):
    return await site.rows("SELECT changed_at, knowledge_id::text FROM governance.watermarks")


async def reports(team):
    return (await team.ada.call("GET", "operations/dreams"))["runs"]


async def queue_dream(team, **fields):
    """Queue a pass without waiting for it, and return its run's id."""
    (run_id,) = (await team.ada.call("POST", "operations/dream", force=True, **fields))["run_ids"]
    return run_id


async def report(team, run_id, wait=0):
    return (await team.ada.call("GET", f"operations/dreams/{run_id}", wait=wait))["run"]
