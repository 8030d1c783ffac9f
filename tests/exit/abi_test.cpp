#include <rowhook/notify.h>

#include <random>
#include <rowhook/exit.hpp>

#include "exit/views.hpp"
#include "harness/check.hpp"
#include "model/decimal.hpp"

using rowhook::Decimal;
using rowhook::Rounding;

// Libraries that users have built depend on these numbers. Add lines; never change one.
#define AT(type, member, offset) static_assert(sizeof(void*) != 8 || offsetof(type, member) == (offset))
// clang-format off
AT(rh_value, length, 4); AT(rh_value, as, 8);
AT(rh_field, value, 8);
AT(rh_column, name_length, 4); AT(rh_column, name, 8); AT(rh_column, type_name, 16); AT(rh_column, type, 24);
AT(rh_column, length, 28); AT(rh_column, precision, 32); AT(rh_column, scale, 36); AT(rh_column, nullable, 40);
AT(rh_column, in_key, 41);
AT(rh_table, column_count, 4); AT(rh_table, schema, 8); AT(rh_table, name, 16); AT(rh_table, columns, 24);
AT(rh_table, key, 32); AT(rh_table, key_count, 40);
AT(rh_image, table, 8); AT(rh_image, values, 16);
AT(rh_rows, affected, 8); AT(rh_rows, count, 16); AT(rh_rows, rows, 24); AT(rh_rows, table, 32);
AT(rh_journal_header, code, 4); AT(rh_journal_header, entry_type, 5); AT(rh_journal_header, sequence, 8);
AT(rh_journal_header, record_number, 16); AT(rh_journal_header, timestamp, 24); AT(rh_journal_header, library, 32);
AT(rh_journal_header, object, 40); AT(rh_journal_header, member, 48); AT(rh_journal_header, commit_id, 56);
AT(rh_journal_header, position, 64); AT(rh_journal_header, journal, 72); AT(rh_journal_header, system, 80);
AT(rh_journal_header, user, 88); AT(rh_journal_header, job, 96); AT(rh_journal_header, job_user, 104);
AT(rh_journal_header, job_number, 112); AT(rh_journal_header, program, 120); AT(rh_journal_header, absent, 128);
AT(rh_journal_header, call, 136);
AT(rh_param_node, kind, 4); AT(rh_param_node, key, 8); AT(rh_param_node, path, 16); AT(rh_param_node, text, 24);
AT(rh_param_node, text_length, 32); AT(rh_param_node, count, 36); AT(rh_param_node, items, 40);
AT(rh_param_node, integer, 48); AT(rh_param_node, real, 56); AT(rh_param_node, reads_as, 64);
AT(rh_param_node, boolean, 68);
AT(rh_setup, mapping, 4); AT(rh_setup, host, 8); AT(rh_setup, name, 16); AT(rh_setup, subscription, 24);
AT(rh_setup, source_id, 32); AT(rh_setup, target_type, 40); AT(rh_setup, params, 48); AT(rh_setup, source, 56);
AT(rh_setup, final, 64);
AT(rh_call, point, 4); AT(rh_call, host, 8); AT(rh_call, setup, 16); AT(rh_call, before, 24); AT(rh_call, after, 32);
AT(rh_call, final, 40); AT(rh_call, old_final, 48); AT(rh_call, current, 56); AT(rh_call, delivery, 64);
AT(rh_call, write_as, 68);
AT(rh_column_spec, type, 8); AT(rh_column_spec, flags, 16);
AT(rh_host, refuse, 8); AT(rh_host, add_column, 16); AT(rh_host, add_table, 24); AT(rh_host, log, 32);
AT(rh_host, fail, 40); AT(rh_host, failure, 48); AT(rh_host, find, 56); AT(rh_host, read, 64); AT(rh_host, set, 72);
AT(rh_host, changed, 80); AT(rh_host, write_as, 88); AT(rh_host, journal, 96); AT(rh_host, change_id, 104);
AT(rh_host, changed_at, 112); AT(rh_host, emit, 120); AT(rh_host, sql, 128); AT(rh_host, run, 136);
AT(rh_host, put, 144); AT(rh_host, count, 152); AT(rh_host, classic_old_final, 160);
AT(rh_exit, abi_revision, 4); AT(rh_exit, size, 8); AT(rh_exit, create, 16); AT(rh_exit, destroy, 24);
AT(rh_exit, before_clear, 32); AT(rh_exit, after_clear, 40); AT(rh_exit, before_insert, 48);
AT(rh_exit, after_insert, 56); AT(rh_exit, before_update, 64); AT(rh_exit, after_update, 72);
AT(rh_exit, before_delete, 80); AT(rh_exit, after_delete, 88); AT(rh_exit, before_refresh, 96);
AT(rh_exit, after_refresh, 104); AT(rh_exit, on_conflict, 112); AT(rh_exit, on_commit, 120);
AT(rh_exit, on_rollback, 128);
AT(rh_notify, data, 8); AT(rh_notify, data.initialize.operator_handle, 240);
AT(rh_notify, data.initialize_eon.operator_handle, 80); AT(rh_notify, data.table_statistics.count, 140);
AT(rh_notify, data.table_statistics64.count, 32); AT(rh_notify, data.import_end.data_errors, 28);
AT(rh_notify, data.import_end64.data_errors, 48); AT(rh_notify, data.error_table.rows, 136);
AT(rh_notify, data.dml_error.feedback, 6288); AT(rh_notify, data.dml_error.message_id, 6296);
AT(rh_notify, data.interim.data_errors, 36); AT(rh_notify, data.interim64.data_errors, 64);
// clang-format on
static_assert(sizeof(void*) != 8 || (sizeof(rh_field) == 24 && sizeof(rh_image) == 24 && sizeof(rh_column_spec) == 24));

TEST_CASE("the runtime's values read as rh_value in place") {
    using rh::Value;
    using rh::exits::view_of;
    CHECK(view_of(Value()).kind == RH_ABSENT);
    CHECK(view_of(Value::null()).kind == RH_NULL);
    CHECK(rowhook::Value(view_of(Value::integer(-5))) == rowhook::Value(-5));
    CHECK(rowhook::Value(view_of(Value::real(2.5))) == rowhook::Value(2.5));
    CHECK(rowhook::Value(view_of(Value::text("abc"))) == rowhook::Value("abc"));
    CHECK(rowhook::Value(view_of(Value::bytes("abc"))) == rowhook::Value::bytes("abc"));
}

TEST_CASE("decimals are read and printed exactly") {
    for (const auto& [text, plain] : std::vector<std::pair<std::string, std::string>>{{"-0.50", "-0.50"},
                                                                                      {"+.5", "0.5"},
                                                                                      {"-0.00", "0.00"},
                                                                                      {"007", "7"},
                                                                                      {"1e3", "1000"},
                                                                                      {"12E-4", "0.0012"}}) {
        CHECK(Decimal(text).to_string() == plain);
    }
    for (const char* text : {"", ".", "-", "NaN", "1.2.3", "1e", "1e9999999", " 1", "1,5"})
        CHECK(!Decimal::parse(text));
    CHECK(Decimal(INT64_MIN).to_string() == "-9223372036854775808");
    CHECK(Decimal(UINT64_MAX).to_string() == "18446744073709551615");
    CHECK((Decimal("99999999999999999999.99") * Decimal("-99999999999999999999.99")).to_string() ==
          "-9999999999999999999998000000000000000000.0001");
    CHECK(Decimal("1.5") == Decimal("1.50"));
}

TEST_CASE("a decimal is rounded only as it is told") {
    CHECK(Decimal("1.50").rescale(1).to_string() == "1.5");
    CHECK(Decimal("1.5").rescale(3).to_string() == "1.500");
    CHECK_THROWS_AS(Decimal("1.55").rescale(1), rowhook::Error);
    CHECK(Decimal("-1.25").rescale(1, Rounding::half_up).to_string() == "-1.3");
    CHECK(Decimal("-1.25").rescale(1, Rounding::half_even).to_string() == "-1.2");
    CHECK(Decimal("9.95").rescale(1, Rounding::half_even).to_string() == "10.0");
    CHECK(Decimal("-0.09").rescale(1, Rounding::down).to_string() == "0.0");
    CHECK(Decimal(2).divide(Decimal("-0.3"), 3, Rounding::half_up).to_string() == "-6.667");
    CHECK_THROWS_AS(Decimal(1).divide(0, 2, Rounding::down), rowhook::Error);
}

TEST_CASE("decimal arithmetic agrees with integers") {
    std::mt19937_64 random(7);
    rh::Arena arena;
    const auto text = [&](std::int64_t units, int scale) { return rh::decimal::from_units(units, scale, arena); };
    for (int i = 0; i < 2000; ++i) {
        const std::int64_t a = static_cast<std::int32_t>(random()) >> (random() % 32);
        const std::int64_t b = static_cast<std::int32_t>(random()) >> (random() % 32);
        const Decimal x(text(a, 2));
        const Decimal y(text(b, 3));
        INFO(a, " ", b);
        REQUIRE((x + y).to_string() == text(a * 10 + b, 3));
        REQUIRE((x - y).to_string() == text(a * 10 - b, 3));
        REQUIRE((x * y).to_string() == text(a * b, 5));
        REQUIRE((x < y) == (a * 10 < b));
        if (b != 0) REQUIRE(x.divide(y, 2, Rounding::down).to_string() == text(a * 1000 / b, 2));
    }
}
