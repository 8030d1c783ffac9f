#include <cstring>

#include "compile.hpp"
#include "rig.hpp"

using rh::Operation;
using rh::Point;
using rig::Rig;
using rig::show;

namespace {

template <std::size_t room>
struct Varying {
    std::uint32_t length;
    char data[room + 1];
};

struct Source {
    std::int64_t id;
    Varying<20> name;
    std::int16_t count;
    std::int64_t amount;
    char code[8];
    float rate;
    std::uint8_t paid;
};

struct Given {
    char* code;
    const char* program;
    std::int32_t point;
    const Source* before;
    const Source* after;
    std::int32_t before_count, after_count;
    const std::uint8_t *before_nulls, *after_nulls;
    const rh_journal_header *before_header, *after_header;
    std::int32_t length;
    Source* final;
    std::int32_t final_count;
    std::uint8_t* final_nulls;
    const char* source_id;

    /// The final image is a `Source` and this.
    [[nodiscard]] std::int64_t& added() const { return *reinterpret_cast<std::int64_t*>(final + 1); }
};

std::function<void(const Given&)> on_classic_call;

void scripted(char* a, const char* b, std::int32_t c, const void* d, const void* e, std::int32_t f, std::int32_t g,
              const std::uint8_t* h, const std::uint8_t* i, const rh_journal_header* j, const rh_journal_header* k,
              std::int32_t l, void* m, std::int32_t n, std::uint8_t* o, const char* p) {
    on_classic_call({a, b, c, static_cast<const Source*>(d), static_cast<const Source*>(e), f, g, h, i, j, k, l,
                     static_cast<Source*>(m), n, o, p});
}

std::string digits(const std::uint8_t* bytes, std::int32_t count) {
    std::string text;
    for (std::int32_t i = 0; i < count; ++i) text += std::to_string(bytes[i]);
    return text;
}

bool holds_defaults(const Source* image) {
    Source defaults;
    std::memset(&defaults, 0, sizeof defaults);
    std::memset(defaults.code, ' ', sizeof defaults.code);
    return std::memcmp(image, &defaults, sizeof defaults) == 0;
}

const std::string full = "1|Ann|3|-12.50|AB|1.5|1";

struct Classic : Rig {
    Classic()
        : Rig({"id bigint!", "name varchar(5)", "count smallint!", "amount decimal(6,2)", "code char(2)", "rate real",
               "paid boolean"},
              {"added bigint"}) {}

    std::string with(rig::Trip& trip, std::function<void(const Given&)> action, int later = 0) {
        if (!exit) create(rh::link_exit(config, scripted));
        on_classic_call = std::move(action);
        return call(trip, Point{static_cast<int>(trip.call.point) + later});
    }
};

void nothing(const Given& /*given*/) {}

}  // namespace

TEST_CASE_FIXTURE(Classic, "all sixteen parameters, at each of the ten points") {
    struct Expected {
        Operation operation;
        int later;
        std::string told;
    };
    int point = 0;
    for (const Expected& expected : std::vector<Expected>{{Operation::Clear, 0, "F[CR][CR] // 0 "},
                                                          {Operation::Clear, 1, "F[CR][CR] // 0 "},
                                                          {Operation::Insert, 0, "R[  ][PT] /10000/ 72 100000"},
                                                          {Operation::Insert, 1, "R[  ][PT] /10000/ 72 100000"},
                                                          {Operation::Update, 0, "R[UB][UP] 00000/10000/ 72 100000"},
                                                          {Operation::Update, 1, "R[UB][UP] 00000/10000/ 72 100000"},
                                                          {Operation::Delete, 0, "R[DL][  ] 00000// 72 000000"},
                                                          {Operation::Delete, 1, "R[DL][  ] 00000// 72 000000"},
                                                          {Operation::RefreshBegin, 0, "F[  ][  ] // 0 "},
                                                          {Operation::RefreshEnd, 0, "F[  ][  ] // 0 "}}) {
        const Operation operation = expected.operation;
        const bool has_before = operation == Operation::Update || operation == Operation::Delete;
        const bool has_after = operation <= Operation::Update;
        rig::Trip& change = trip(operation, has_before ? full : "", has_after ? "2|NULL|4|0.01|C|2|0" : "");
        change.change.origin = {5,         0,        6,      7,     "",      "pos",     "member", "commit",
                                "journal", "system", "user", "job", "juser", "jnumber", "program"};
        const auto check = [&](const Given& g) {
            CHECK(g.point == ++point);
            CHECK(std::string(g.code) + g.program + g.source_id == "       hookSHOP01");
            std::string told = std::string(1, g.after_header->code) + "[" + g.before_header->entry_type + "][" +
                               g.after_header->entry_type + "] " + digits(g.before_nulls, g.before_count) + "/" +
                               digits(g.after_nulls, g.after_count) + "/ " + std::to_string(g.length) + " " +
                               digits(g.final_nulls, g.final_count);
            CHECK(told == expected.told);
            CHECK((has_before ? g.before->amount == -1250 : holds_defaults(g.before)));
            CHECK((has_after ? g.after->amount == 1 : holds_defaults(g.after)));
            CHECK((has_after ? g.final->id == 2 : has_before ? g.final->id == 1 : holds_defaults(g.final)));
            for (const rh_journal_header* h : {g.before_header, g.after_header}) {
                CHECK((h->size == sizeof *h && h->sequence == 5 && h->record_number == 6 && h->timestamp == 7));
                std::string texts;
                for (const char* text : {h->library, h->object, h->member, h->commit_id, h->position, h->journal,
                                         h->system, h->user, h->job, h->job_user, h->job_number, h->program}) {
                    texts += std::string(text) + " ";
                }
                CHECK(texts == "public orders member commit pos journal system user job juser jnumber program ");
                CHECK(digits(h->absent, 7) == "0000000");
            }
        };
        CHECK(with(change, check, expected.later) == "ok");
    }
    CHECK(point == 10);
}

TEST_CASE_FIXTURE(Classic, "a refresh has its own journal codes") {
    for (const auto& each : {std::pair{Operation::Insert, "URR"}, std::pair{Operation::Clear, "FRS"}}) {
        rig::Trip& change = trip(each.first, "", each.first == Operation::Insert ? full : "");
        change.change.delivery = rh::Delivery::Refresh;
        std::string told;
        with(change, [&](const Given& g) { told = g.after_header->code + std::string(g.after_header->entry_type); });
        CHECK(told == each.second);
    }
}

TEST_CASE_FIXTURE(Classic, "just what the exit changed is written back") {
    rig::Trip& first = insert(full);
    CHECK(with(first, [](const Given& g) {
              CHECK(std::string(g.after->name.data) + std::string(g.after->code, 8) == "AnnAB      ");
              CHECK((g.after->name.length == 3 && g.after->count == 3 && g.after->rate == 1.5F && g.after->paid == 1));
              RH_SET_TEXT(g.final->name, "Bella");
              g.final->amount = -5;
              g.final->rate = 3.14F;
              std::strcpy(g.final->code, "X");
              g.final_nulls[4] = 1;
          }) == "ok");
    CHECK(show(first.call.final) == "1|Bella|3|-0.05|X|3.14|NULL|-");

    rig::Trip& second = insert("2|NULL|3|NULL|AB|1.5|1");
    CHECK(with(second, [](const Given& g) {
              CHECK(std::string(g.final->name.data, 21) == std::string(21, '\0'));
              g.final->amount = 7;
              g.final_nulls[0] = 0;
              g.added() = 9;
          }) == "ok");
    CHECK(show(second.call.final) == "2||3|NULL|AB|1.5|1|9");
}

TEST_CASE("long values are shown whole, leave nothing behind, and can be changed at their end") {
    Rig rig({"doc text!"});
    rig.create(rh::link_exit(rig.config, scripted));
    for (const std::size_t length : {4096, 28, 27, 500, 1, 64}) {
        const std::string text(length, 'x');
        rig::Trip& change = rig.insert(text);
        on_classic_call = [&](const Given& g) {
            auto* doc = reinterpret_cast<Varying<4096>*>(g.final);
            const std::string expected = g.point == RH_BEFORE_INSERT ? text : text.substr(1) + "y";
            CHECK((std::string(doc->data, 4097) == expected + std::string(4097 - length, '\0')));
            doc->data[length - 1] = 'y';
        };
        CHECK(rig.before(change) == "ok");
        CHECK(rig.after(change) == "ok");
        CHECK((show(change.call.final) == text.substr(1) + "y"));
    }
}

TEST_CASE("a clear has a final image of defaults, whatever an earlier call wrote into it") {
    Rig rig({"doc text!"});
    rig.create(rh::link_exit(rig.config, scripted));
    on_classic_call = [](const Given& g) { std::memset(reinterpret_cast<Varying<4096>*>(g.final)->data, 'x', 4096); };
    CHECK(rig.after(rig.insert("short")) == "ok");
    on_classic_call = [](const Given& g) {
        CHECK((std::string(reinterpret_cast<Varying<4096>*>(g.final)->data, 4097) == std::string(4097, '\0')));
    };
    CHECK(rig.before(rig.trip(Operation::Clear, "", "")) == "ok");
}

TEST_CASE_FIXTURE(Classic, "writes to read-only images reach neither the target nor the next call") {
    rig::Trip& change = insert(full);
    const auto scribble = [](const Given& g) {
        CHECK((g.after->id == 1 && g.after->name.data[0] == 'A' && g.after_nulls[0] == 0 && holds_defaults(g.before)));
        CHECK(g.final->id == 1);
        for (const Source* image : {g.before, g.after}) {
            const_cast<Source*>(image)->id = 99;
            RH_SET_TEXT(const_cast<Source*>(image)->name, "Zed");
        }
        const_cast<std::uint8_t*>(g.after_nulls)[0] = 1;
        CHECK((g.before_header->sequence != 99 && g.after_header->entry_type[0] == 'P'));
        const_cast<rh_journal_header*>(g.before_header)->sequence = 99;
        const_cast<rh_journal_header*>(g.after_header)->entry_type[0] = 'X';
        if (g.point == RH_AFTER_INSERT) g.final->id = 99;
    };
    for (const int later : {0, 1, 1}) CHECK(with(change, scribble, later) == "ok");
    CHECK(show(change.call.final) == full + "|-");
}

TEST_CASE_FIXTURE(Classic, "return codes, and what cannot be handed back") {
    const std::vector<std::pair<std::function<void(const Given&)>, std::string>> cases = {
        {[](const Given& g) { std::strcpy(g.code, ""); }, "ok"},
        {[](const Given& g) { std::memcpy(g.code, "  \0junk", 7); }, "ok"},
        {[](const Given& g) { std::strcpy(g.code, RH_SKIP); }, "skip"},
        {[](const Given& g) { rh_return(g.code, RH_HANDLED); }, "handled"},
        {[](const Given& g) { std::strcpy(g.code, "CRD0001 and more"); }, "CRD0001: "},
        {[](const Given& g) { g.code[6] = 'X'; }, "X: "},
        {[](const Given&) { throw std::runtime_error("boom"); }, "RHTHROW: boom"},
        {[](const Given& g) { g.final->name.length = 21; }, "RHDATA: column name"},
        {[](const Given& g) { RH_SET_TEXT(g.final->name, "Isabella"); }, "RHDATA: column name"},
        {[](const Given& g) { g.final->name.data[0] = '\xff'; }, "RHDATA: column name"},
        {[](const Given& g) { g.final->amount = 1'000'000; }, "RHDATA: column amount"},
        {[](const Given& g) { g.final->paid = 2; }, "RHDATA: column paid"},
        {[](const Given& g) { g.final_nulls[0] = '1'; }, "RHEXIT: the exit set the null indicator of name to 49"},
        {[](const Given& g) { g.final_nulls[g.final_count] = 1; }, "RHCRASH"},
        {[](const Given& g) { reinterpret_cast<char*>(g.final)[g.length] = 0; }, "RHCRASH"},
        {[](const Given& g) { rh_sql(g.after_header, "BAD", nullptr, 0); }, "RHLOCK"},
        {nothing, "ok"},
    };
    for (const auto& each : cases) {
        const std::string result = with(insert(full), each.first);
        CHECK_MESSAGE(result.starts_with(each.second), result);
    }
}

TEST_CASE_FIXTURE(Classic, "absent columns need partial_images") {
    for (const char* before : {"", "1|-|-|-|-|-|-", "1|NULL|NULL|NULL|NULL|NULL|NULL"}) {
        const std::string result = with(trip(Operation::Update, before, full), nothing);
        CHECK(result.starts_with("RHABSENT"));
        CHECK_CONTAINS(result, "full before images");
        CHECK_CONTAINS(result, "`partial_images: true`");
    }
    config.partial_images = true;
    rig::Trip& update = trip(Operation::Update, "", "1|-|-|5|-|-|-");
    CHECK(with(update, [](const Given& g) {
              CHECK(digits(g.before_header->absent, 7) + digits(g.after_header->absent, 7) == "11111110110111");
              CHECK(holds_defaults(g.before));
              g.final->count = 8;
          }) == "ok");
    CHECK(show(update.call.final) == "1|-|8|5.00|-|-|-|-");
}

TEST_CASE_FIXTURE(Classic, "a value that the image cannot hold fails the change, unless the exit leaves it out") {
    classic->source.columns[1].max_bytes = 2;
    CHECK_CONTAINS(with(insert(full), nothing), "`max_bytes`");
    CHECK_CONTAINS(with(insert("1|A|3|NaN|AB|1.5|1"), nothing), "is not finite");
    source.columns[2].type = *rh::parse_type("bigint");
    exit.reset();
    CHECK_CONTAINS(with(insert("1|A|70000|1|AB|1.5|1"), nothing), "column count (smallint): the value is out of range");

    exit.reset();
    config.columns = {"id"};
    rig::Trip& change = insert("1|Ann|-|NaN");
    CHECK(with(change, [](const Given& g) { *reinterpret_cast<std::int64_t*>(g.final) = g.length; }) == "ok");
    CHECK(show(change.call.final) == "8|Ann|-|NaN|-|-|-|-");

    config.columns = {"nmae"};
    CHECK(harness::failure_of([&] { create(rh::link_exit(config, scripted)); }).advice == "did you mean name?");
    classic.reset();
    CHECK_CONTAINS(harness::failure_of([&] { create(rh::link_exit(config, scripted)); }).cause, "needs a `schema`");
}

TEST_CASE_FIXTURE(Classic, "under four mappings a before call has a final image of defaults") {
    using Kind = rh::MappingKind;
    for (const Kind kind : {Kind::Adaptive, Kind::Summarize, Kind::ConsolidateOne, Kind::ConsolidateMany}) {
        rule.mapping = kind;
        exit.reset();
        rig::Trip& change = insert(full);
        CHECK(with(change, [](const Given& g) { CHECK(holds_defaults(g.final)); }) == "ok");
        CHECK(with(change, [](const Given& g) { g.final->id = 5; }).starts_with("RHEXIT"));
        CHECK(with(
                  change, [](const Given& g) { CHECK(g.final->amount == -1250); }, 1) == "ok");
        CHECK(show(change.call.final) == full + "|-");
    }
}

TEST_CASE_FIXTURE(Classic, "the services work through a journal header") {
    const rig::LogCapture log;
    config.params = rig::scalars({{"limit", "10"}});
    rig::Trip& update = trip(Operation::Update, full, full);
    CHECK(with(update, [](const Given& g) {
              const rh_value limit = rh_text(rh_param(g.before_header, "limit"));
              const rh_field field = {"id", rh_int(g.after->id)};
              CHECK(rh_param(g.before_header, "other") == nullptr);
              CHECK(rh_sql(g.after_header, "UPDATE", &limit, 1) == 7);
              CHECK(rh_get_int(&rh_query(g.after_header, "SELECT", nullptr, 0)->rows[1], "n", 0) == 2);
              rh_emit(g.after_header, "audit", &field, 1);
              rh_write_as(g.after_header, RH_WRITE_UPSERT);
              rh_log(g.after_header, "%d%%", 5);
              std::uint8_t* nulls = nullptr;
              static_cast<Source*>(rh_old_final(g.after_header, &nulls))->id = 40;
              nulls[0] = 1;
          }) == "ok");
    CHECK(services.take() == "sql UPDATE 10; sql SELECT ; emit audit id=1");
    CHECK(show(update.call.old_final) == "40|NULL|3|-12.50|AB|1.5|1|-");
    CHECK(update.call.write_as == rh::WriteKind::Upsert);
    CHECK_CONTAINS(log.take(), "exit hook: 5%");
    CHECK(with(insert(full), [](const Given& g) { CHECK(rh_old_final(g.after_header, nullptr) == nullptr); }) == "ok");
}

TEST_CASE("the header compiles with odd names, in C and C++, and in several files of a library") {
    const harness::Scratch scratch;
    Rig rig({"id integer!", "select text", "Mixed.Case date", "a-b uuid", "a_b decimal(30,2)", "q\"x*/ double",
             "class char(1)", "int boolean", "errno time", "1st timestamptz", "größe?\?/ binary", "NULL real",
             "ID smallint", "linux json", "uint32_t text"});
    rig.config.kind = rh::ExitKind::Classic;
    rig.config.function = "wide";
    rh::ExitConfig narrow = rig.config;
    narrow.name = narrow.function = "narrow";
    narrow.columns = {"a_b"};
    narrow.partial_images = rig.config.partial_images = true;
    rig.rule.exits = {narrow, rig.config};
    const rh::TableRule other{.source = "order"};
    const rh::Table order = rig::table_of("order", {"id bigint!"});
    scratch.write("tables.h", rh::classic_header({{&rig.rule, *rig.classic}, {&other, {order, order}}}));
    scratch.write("wide.c", R"(#include <errno.h>
        #include "tables.h"
        #include "tables.h"
        struct order_source other;
        RH_CLASSIC_EXIT(wide) {
            struct orders_final *row = (struct orders_final *)pTSInternalBuffer;
            RH_SET_TEXT(row->select, "s");
            RH_SET_TEXT(row->a_b, "1.5");
            RH_SET_TEXT(row->a_b_2, "00000000-0000-0000-0000-000000000001");
            RH_SET_TEXT(row->uint32_t_, "last");
            pTSInternalNullInd[ORDERS_FINAL_NULL_CLASS_] = 1;
            if (internalNullIndCount != ORDERS_FINAL_INDICATORS) rh_return(pReturnCode, "COUNT");
        })");
    scratch.write("narrow.cpp", R"(#include "tables.h"
        RH_CLASSIC_EXIT(narrow) { RH_SET_TEXT(static_cast<orders_narrow_final*>(pTSInternalBuffer)->a_b, "2"); })");
    rig::compile(scratch, "wide.o", {"wide.c", "-c"});
    const std::string library = rig::compile(scratch, "both.so", {"narrow.cpp", "wide.o", "-fvisibility=hidden"});

    const rig::LogCapture log;
    rig.load(library);
    rig::Trip& change = rig.insert("1");
    CHECK(rig.before(change) == "ok");
    CHECK(show(change.call.final) == "1|s|-|00000000-0000-0000-0000-000000000001|1.50|-|NULL|-|-|-|-|-|-|-|last");
    rig.config = narrow;
    rig.load(library);
    CHECK(rig.before(change) == "ok");
    CHECK(change.call.final[4].as_string() == "2.00");
    CHECK(log.take().empty());

    rig.config.columns.clear();
    CHECK_CONTAINS(harness::failure_of([&] { rig.load(library); }).cause, "source.id is new");
}

TEST_CASE("a library of another layout is refused with the columns that differ") {
    const harness::Scratch scratch;
    const auto build = [&](const std::string& name, const std::vector<std::string>& columns) {
        const Rig rig(columns);
        scratch.write(name + ".c",
                      rh::classic_header({{&rig.rule, *rig.classic}}) + "RH_CLASSIC_EXIT(" + name + ") {}");
        return rig::compile(scratch, name + ".so", {name + ".c"});
    };
    const auto load = [](const std::string& library, const std::vector<std::string>& columns) {
        Rig rig(columns);
        rig.config.kind = rh::ExitKind::Classic;
        rig.config.function = "faulty";
        rig.load(library);
    };
    const auto refusal = [&](const std::string& library, const std::vector<std::string>& columns) {
        return harness::failure_of([&] { load(library, columns); }).cause;
    };
    const std::string library = build("faulty", {"id bigint!", "a varchar(5)", "b integer"});
    CHECK_CONTAINS(refusal(library, {"id bigint!", "a varchar(6)", "b integer"}),
                   "source.a was varchar(5) in 20 bytes and is now varchar(6) in 24 bytes");
    CHECK_CONTAINS(refusal(library, {"id bigint!", "a varchar(5)"}), "source.b is gone");
    CHECK_CONTAINS(refusal(library, {"id bigint!", "a varchar(5)", "b integer!"}), "now integer not null");
    CHECK_CONTAINS(refusal(library, {"id bigint!", "b integer", "a varchar(5)"}), "source.b has moved");

    build("fresh", {"id bigint!"});
    CHECK_CONTAINS(refusal(rig::compile(scratch, "mixed.so", {"fresh.c", "faulty.c"}), {"id bigint!"}), "a is gone");

    const rig::LogCapture log;
    load(harness::exit_library("exit_fault_abort"), {"id bigint!"});
    CHECK_CONTAINS(log.take(), "has no layout fingerprint");
}
