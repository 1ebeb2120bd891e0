"""A job that lets a test call the host's interface through `/probe METHOD JSON`. Run in place of the plugin's own."""

import asyncio
import json
import os

import msgspec

from dsh_tui.plugin.__main__ import serve
from dsh_tui.plugin.job import Job, Refusal, Setup, SlashCommand, Tool, ToolAnswer


class Item(msgspec.Struct):
    size: int


class Order(msgspec.Struct):
    items: list[Item]
    last: bool = False


class Probe(Job):
    name = "probe"
    work = None

    def setup(self, session):
        async def probe(text):
            method, _, arguments = text.partition(" ")
            if method == "environment":
                return json.dumps(dict(os.environ))
            if method == "abandon":
                return str(self.work.cancel())
            self.work = self.host.spawn(getattr(session, method)(**json.loads(arguments)))
            await asyncio.wait([self.work])
            return "cancelled" if self.work.cancelled() else msgspec.json.encode(self.work.result()).decode()

        async def weigh(order):
            if not order.items:
                raise Refusal("Nothing to weigh.")
            return ToolAnswer(f"weighs {sum(item.size for item in order.items)}", concludes_turn=order.last)

        return Setup(
            tools=[Tool("weigh", "Weigh an order.", Order, weigh)],
            commands=[SlashCommand("probe", "Call the host.", "METHOD JSON", probe)],
            sections={"probe": f"Probing {{{{{session.requested_id}}}}}\u2028here."},
            checks_calls=True,
            checks_steps=True,
        )

    async def before_call(self, session, call):
        return "That is forbidden." if "forbidden" in call.arguments else None

    async def before_step(self, session, messages):
        edits = {"Drop me": None, "Edit me": "Edited"}
        return {message.id: edits[message.text] for message in messages if message.text in edits}

    async def idle(self, session):
        if session.headless and session.state.turns == 1:
            self.work = self.host.spawn(self.wake_later(session))

    async def wake_later(self, session):
        await session.run_check("sleep 0.5", 30)
        await session.send("probe", "One more thing", "later")

    def busy(self, session):
        return self.work is not None and not self.work.done()

    def exit_code(self, session):
        return 7


asyncio.run(serve([Probe]))
