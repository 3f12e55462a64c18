"""What has the language model already said, and how many calls has it had today?"""

from collections.abc import Collection
from contextlib import suppress
from datetime import date, datetime

import sqlalchemy as sa
from sqlalchemy.ext.asyncio import AsyncEngine

from sitewarden.catalog.schema import model_calls, opinions


class Opinions:
    def __init__(self, engine: AsyncEngine) -> None:
        self._engine = engine

    async def recall(self, questions: Collection[str]) -> dict[str, str]:
        query = sa.select(opinions.c.question, opinions.c.answer).where(opinions.c.question.in_(questions))
        async with self._engine.connect() as connection:
            return {row.question: row.answer for row in await connection.execute(query)}

    async def keep(self, question: str, answer: str, now: datetime) -> str:
        """The first answer to a question stands, and is returned."""
        if await self._added(opinions.insert().values(question=question, answer=answer, created_at=now)):
            return answer
        return (await self.recall([question])).get(question, answer)

    async def spend(self, day: date, budget: int) -> bool:
        """Count one call, unless the day has had its budget."""
        today = model_calls.c.day == day.isoformat()
        count = model_calls.update().where(today, model_calls.c.calls < budget).values(calls=model_calls.c.calls + 1)
        async with self._engine.connect() as connection:
            calls = await connection.scalar(sa.select(model_calls.c.calls).where(today))
        if calls is None:
            await self._added(model_calls.insert().values(day=day.isoformat(), calls=0))
        elif calls >= budget:
            return False
        async with self._engine.begin() as connection:
            return bool((await connection.execute(count)).rowcount)

    async def forget(self, before: datetime) -> None:
        async with self._engine.begin() as connection:
            await connection.execute(opinions.delete().where(opinions.c.created_at < before))
            await connection.execute(model_calls.delete().where(model_calls.c.day < before.date().isoformat()))

    async def _added(self, insert: sa.Insert) -> bool:
        with suppress(sa.exc.IntegrityError):
            async with self._engine.begin() as connection:
                await connection.execute(insert)
            return True
        return False
