from collections.abc import Collection, Iterable
from datetime import datetime
from itertools import islice

from sitewarden.crawldb.port.ranks import RANKS_AT_ONCE, Ranks
from sitewarden.crawldb.records import microseconds
from sitewarden.crawldb.records.ranks import Ranking
from sitewarden.crawldb.sqlite.chores import SqliteChores, chore_tables
from sitewarden.sqlite import ANY_OF, SqliteFile, listed

TABLES = """
    CREATE TABLE ranks (
        website_id INTEGER NOT NULL, key TEXT NOT NULL, rank REAL NOT NULL, ranked INTEGER NOT NULL,
        PRIMARY KEY (website_id, key)
    ) WITHOUT ROWID;
    CREATE INDEX ranks_highest ON ranks (website_id, rank);
    CREATE TABLE rankings (website_id INTEGER PRIMARY KEY, ranked INTEGER NOT NULL, record TEXT NOT NULL);
    CREATE INDEX rankings_latest ON rankings (ranked);
""" + chore_tables("unranked")

_PUT = "INSERT INTO ranks VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET rank = ?3, ranked = ?4 WHERE ranked <= ?4"
_RECORD = (
    "INSERT INTO rankings VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET ranked = ?2, record = ?3 WHERE ranked < ?2"
)


class SqliteRanks(Ranks):
    def __init__(self, file: SqliteFile) -> None:
        self._file = file
        self.chores = SqliteChores(file, "unranked")

    async def get_many(self, website_id: int, keys: Collection[str]) -> dict[str, float]:
        sql = f"SELECT key, rank FROM ranks WHERE website_id = ? AND key {ANY_OF}"
        return dict(await self._file.read(sql, website_id, listed(keys)))

    async def highest(self, website_id: int, limit: int) -> dict[str, float]:
        sql = "SELECT key, rank FROM ranks WHERE website_id = ? ORDER BY rank DESC LIMIT ?"
        return dict(await self._file.read(sql, website_id, limit))

    async def replace(self, ranking: Ranking, ranks: Iterable[tuple[str, float]]) -> None:
        website_id, ranked, rest = ranking.website_id, microseconds(ranking.ranked_at), iter(ranks)
        while some := list(islice(rest, RANKS_AT_ONCE)):
            await self._file.write_many(_PUT, ((website_id, key, rank, ranked) for key, rank in some))
        await self._file.write("DELETE FROM ranks WHERE website_id = ? AND ranked < ?", website_id, ranked)
        await self._file.write(_RECORD, website_id, ranked, ranking.model_dump_json())

    async def ranking(self, website_id: int) -> Ranking | None:
        rows = await self._file.read("SELECT record FROM rankings WHERE website_id = ?", website_id)
        return Ranking.model_validate_json(rows[0][0]) if rows else None

    async def ranked_since(self, moment: datetime, limit: int) -> list[Ranking]:
        sql = "SELECT record FROM rankings WHERE ranked > ? ORDER BY ranked LIMIT ?"
        return [Ranking.model_validate_json(row[0]) for row in await self._file.read(sql, microseconds(moment), limit)]
