"""A column of every type, with random values that stay within what Debezium's modes can carry."""

import datetime
import json
import random
import uuid
from collections.abc import Callable
from dataclasses import dataclass

from streams import Stream


@dataclass(frozen=True)
class Column:
    """`value` gives SQL. `declared` is the type for a table definition, where that differs. `compared` is SQL around
    the name, which hides a difference that the stream cannot carry."""

    name: str
    type: str
    value: Callable[[], object]
    declared: str = ""
    encoding: str = "auto"
    compared: str = "{}"

    def definition(self) -> dict[str, str]:
        return {"name": self.name, "type": self.declared or self.type, "encoding": self.encoding}


class Values:
    def __init__(self, stream: Stream, chance: random.Random) -> None:
        self._stream = stream
        self._chance = chance

    def one_of(self, *choices: object) -> Callable[[], object]:
        return lambda: self._chance.choice(choices)

    def quote(self, text: str) -> str:
        escaped = text if self._stream.server == "postgres" else text.replace("\\", "\\\\")
        return "'" + escaped.replace("'", "''") + "'"

    def quoted(self, *choices: str) -> Callable[[], object]:
        return self.one_of(*map(self.quote, choices))

    def integer(self, bits: int, is_signed: bool = True) -> Callable[[], object]:
        low = -(1 << bits - 1) if is_signed else 0
        high = low + (1 << bits) - 1
        return lambda: self._chance.choice([low, high, 0, self._chance.randint(low, high)])

    def decimal(self, precision: int, scale: int) -> Callable[[], object]:
        most = min(precision, 15) if self._stream.decimal == "double" else precision

        def value() -> str:
            digits = str(self._chance.randrange(10 ** self._chance.randint(1, most))).zfill(scale + 1)
            return self._chance.choice(["", "-"]) + (f"{digits[:-scale]}.{digits[-scale:]}" if scale else digits)
        return value

    def words(self, most: int) -> str:
        return "".join(self._chance.choices("ab09 '\"\\,{}\n\téß€語😀", k=self._chance.randint(0, most)))

    def text(self, most: int) -> Callable[[], object]:
        return lambda: self.quote(self.words(most))

    def document(self) -> str:
        return self.quote(json.dumps(self._chance.choice(
            [{"n": self._chance.randrange(1000), "list": [1.5, None, True], "s": self.words(6)}, [], "word", 7, None])))

    def bytes(self, most: int) -> Callable[[], object]:
        form = "'\\x{}'::bytea" if self._stream.server == "postgres" else "x'{}'"
        return lambda: form.format(self._chance.randbytes(self._chance.randint(0, most)).hex())

    def bits(self, *widths: int) -> Callable[[], object]:
        return lambda: "b'" + "".join(self._chance.choices("01", k=self._chance.choice(widths))) + "'"

    def uuid(self) -> str:
        return f"'{uuid.UUID(int=self._chance.getrandbits(128))}'"

    def _day(self, years: tuple[int, int]) -> datetime.date:
        first, last = datetime.date(years[0], 1, 1), datetime.date(years[1], 12, 31)
        return first + datetime.timedelta(self._chance.randint(0, (last - first).days))

    def _clock(self, digits: int) -> str:
        digits = min(digits, 3) if self._stream.time == "connect" else digits
        hour, minute, second = (self._chance.randrange(limit) for limit in (24, 60, 60))
        fraction = f".{self._chance.randrange(10 ** digits):0{digits}}" if digits else ""
        return f"{hour:02}:{minute:02}:{second:02}{fraction}"

    def _years(self) -> tuple[int, int]:
        return (1700, 2200) if self._stream.time == "nanoseconds" else (1600, 9000)

    def date(self) -> str:
        return f"'{self._day(self._years())}'"

    def time(self, digits: int, zone: str = "") -> Callable[[], object]:
        return lambda: f"'{self._clock(digits)}{zone}'"

    def timestamp(self, digits: int, zone: str = "", years: tuple[int, int] | None = None) -> Callable[[], object]:
        return lambda: f"'{self._day(years or self._years())} {self._clock(digits)}{zone}'"

    def array(self, element: Callable[[], object], type_: str) -> Callable[[], object]:
        def value() -> str:
            items = [self._chance.choice([element(), element(), "NULL"]) for _ in range(self._chance.randint(0, 3))]
            return f"ARRAY[{', '.join(f'({item})::{type_}' for item in items)}]::{type_}[]"
        return value


def encodings(stream: Stream) -> tuple[str, str, str, str]:
    """What docs/values.md has a definition say of decimals, bytes, times and timestamps under the stream's modes."""
    unit = {"connect": "millis", "microseconds": "micros", "nanoseconds": "nanos"}.get(stream.time, "auto")
    return ("base64" if stream.decimal == "precise" else "digits", "hex" if stream.binary == "hex" else "base64",
            "micros" if stream.time == "adaptive_time_microseconds" else unit, unit)


POSTGRES_TYPES = """CREATE EXTENSION hstore; CREATE EXTENSION citext; CREATE EXTENSION ltree;
    CREATE TYPE mood AS ENUM ('sad', 'so so', '2'); CREATE DOMAIN score AS integer;"""


def postgres_columns(stream: Stream, of: Values) -> list[Column]:
    decimal, binary, time, timestamp = encodings(stream)
    floats = of.quoted("0", "0.1", "-1.5e-30", "3.4028235e38", "NaN", "Infinity", "-Infinity")
    # As a number, an interval loses its months and days, and Debezium's floating point can lose a microsecond.
    intervals = ["-00:00:00.5", "0", "100:02:03.25"]
    if stream.interval == "string" or stream.time == "structured":
        intervals += ["1 year 2 mons 3 days 04:05:06.789", "-1 day +02:00:00"]
    return [
        Column("flag", "boolean", of.one_of("true", "false")),
        Column("i16", "smallint", of.integer(16)),
        Column("i32", "integer", of.integer(32)),
        Column("i64", "bigint", of.integer(64)),
        Column("object", "oid", lambda: f"'{of.integer(32, False)()}'", "bigint"),
        Column("f32", "real", floats),
        Column("f64", "double precision", lambda: of.one_of(floats(), "1.7976931348623157e308", "'5e-324'")()),
        Column("price", "numeric(12,2)", of.decimal(12, 2), encoding=decimal),
        Column("wide", "numeric(38,10)", of.decimal(38, 10), encoding=decimal),
        Column("whole", "numeric(20,0)", of.decimal(20, 0), encoding=decimal),
        # Debezium drops the zeros that end a number with no declared scale, and a double can add one.
        Column("free", "numeric", of.decimal(30, 7), compared="trim_scale({})"),
        Column("cash", "money", of.decimal(12, 2), "decimal(19,2)", decimal),
        Column("fixed", "char(5)", of.text(5)),
        Column("bounded", "varchar(20)", of.text(20)),
        Column("words", "text", of.text(60)),
        Column("caseless", "citext", of.text(10)),
        Column("raw", "bytea", of.bytes(20), encoding=binary),
        Column("day", "date", of.date),
        Column("time3", "time(3)", of.time(3), encoding=time),
        Column("time6", "time(6)", of.time(6), encoding=time),
        # Debezium gives it in UTC.
        Column("zoned_time", "timetz", of.time(6, "+00")),
        Column("stamp0", "timestamp(0)", of.timestamp(0), encoding=timestamp),
        Column("stamp3", "timestamp(3)", of.timestamp(3), encoding=timestamp),
        Column("stamp6", "timestamp(6)", of.timestamp(6), encoding=timestamp),
        Column("zoned", "timestamptz", of.timestamp(6, "+05:30")),
        Column("span", "interval", of.quoted(*intervals)),
        Column("token", "uuid", of.uuid),
        Column("document", "json", of.document),
        Column("parsed", "jsonb", of.document),
        Column("markup", "xml", of.quoted("<a b='c'>é</a>", "<empty/>")),
        Column("bit1", "bit(1)", of.bits(1), "boolean"),
        Column("bit12", "bit(12)", of.bits(12)),
        Column("feeling", "mood", of.quoted("sad", "so so", "2")),
        Column("points", "score", of.integer(32), "integer"),
        Column("host", "inet", of.quoted("192.0.2.1", "2001:db8::1/64")),
        Column("network", "cidr", of.quoted("192.0.2.0/24", "2001:db8::/32")),
        Column("hardware", "macaddr", of.quoted("08:00:2b:01:02:03")),
        Column("path", "ltree", of.quoted("a.b.c", "top")),
        Column("place", "point", of.quoted("(1.5,-2)", "(0,0)")),
        Column("numbers", "int4range", of.quoted("[1,5)", "empty", "(,3)")),
        Column("period", "tsrange", of.quoted("[2024-02-29 10:00,2024-03-01 00:00)")),
        Column("pairs", "hstore", of.quoted('a=>1, "b c"=>NULL', '"q\\"é"=>""', "")),
        Column("integers", "integer[]", of.array(of.integer(32), "integer")),
        Column("texts", "text[]", of.array(of.text(6), "text")),
        Column("tokens", "uuid[]", of.array(of.uuid, "uuid")),
        Column("prices", "numeric(12,2)[]", of.array(of.decimal(12, 2), "numeric(12,2)"), encoding=decimal),
        Column("frees", "numeric[]", of.array(of.one_of("1.25", "-0.001"), "numeric"),
               compared="ARRAY(SELECT trim_scale(unnest({})))"),
        Column("days", "date[]", of.array(of.date, "date")),
        Column("stamps", "timestamp(6)[]", of.array(of.timestamp(6), "timestamp(6)"), encoding=timestamp),
    ]


def mysql_columns(stream: Stream, of: Values) -> list[Column]:
    decimal, binary, time, timestamp = encodings(stream)
    long_times = of.time(6) if stream.time in ("connect", "isostring") else lambda: of.one_of(
        of.time(6)(), "'838:59:59'", "'-100:00:00.5'")()
    return [
        Column("flag", "boolean", of.one_of(0, 1), "smallint"),
        Column("i8", "tinyint", of.integer(8)),
        Column("u8", "tinyint unsigned", of.integer(8, False)),
        Column("i16", "smallint", of.integer(16)),
        Column("u16", "smallint unsigned", of.integer(16, False)),
        Column("i24", "mediumint", of.integer(24)),
        Column("i32", "int", of.integer(32)),
        Column("u32", "int unsigned", of.integer(32, False)),
        Column("i64", "bigint", of.integer(64)),
        Column("u64", "bigint unsigned", of.integer(64, False), encoding="base64"),
        Column("f32", "float", of.one_of(0, "0.1", "-1.5e-30", "123456")),
        Column("f64", "double", of.one_of(0, "0.1", "-1.5e-300", "1.7976931348623157e308")),
        Column("price", "decimal(12,2)", of.decimal(12, 2), encoding=decimal),
        Column("wide", "decimal(65,30)", of.decimal(65, 30), encoding=decimal),
        Column("whole", "decimal(20,0)", of.decimal(20, 0), encoding=decimal),
        Column("fixed", "char(5)", of.text(5)),
        Column("bounded", "varchar(20)", of.text(20)),
        Column("words", "text", of.text(60)),
        Column("western", "varchar(9) CHARACTER SET latin1", of.quoted("café", "ÿ"), "varchar(9)"),
        Column("padded", "binary(4)", of.bytes(4), encoding=binary),
        Column("raw", "varbinary(20)", of.bytes(20), encoding=binary),
        Column("lump", "blob", of.bytes(60), encoding=binary),
        Column("day", "date", of.date),
        Column("time0", "time", of.time(0), "time(0)", time),
        Column("time6", "time(6)", long_times, encoding=time),
        Column("stamp0", "datetime", of.timestamp(0), "datetime(0)", timestamp),
        Column("stamp3", "datetime(3)", of.timestamp(3), encoding=timestamp),
        Column("stamp6", "datetime(6)", of.timestamp(6), encoding=timestamp),
        Column("zoned", "timestamp(6) NULL", of.timestamp(6, years=(1971, 2037)), "timestamptz"),
        Column("vintage", "year", of.one_of(1901, 2024, 2155), "smallint"),
        Column("document", "json", of.document),
        Column("bit1", "bit(1)", of.bits(1), "boolean"),
        Column("bit12", "bit(12)", of.bits(12)),
        Column("bit64", "bit(64)", of.bits(64)),
        Column("feeling", "enum('sad','so so','2')", of.quoted("sad", "so so", "2")),
        Column("colours", "set('red','green','blue')", of.quoted("", "red", "red,blue")),
        Column("shape", "geometry", lambda: f"ST_GeomFromText({of.quoted('POINT(1 2)', 'LINESTRING(0 0,1.5 2)')()})"),
    ]
