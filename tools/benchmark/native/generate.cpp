// Writes a history to standard output, as a capture tool would, as CSV, or as records for the floor.
#include <fmt/compile.h>

#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <string>

#include "history.hpp"
#include "record.h"

namespace bench {
namespace {

fmt::memory_buffer output;

#define PUT(pattern, ...) fmt::format_to(fmt::appender(output), FMT_COMPILE(pattern), __VA_ARGS__)

void put(std::string_view text) {
    output.append(text.data(), text.data() + text.size());
}

std::string amount(const Order& order) {
    return fmt::format(FMT_COMPILE("{}.{:02}"), order.cents / 100, order.cents % 100);
}

std::string email(const Order& order) {
    return fmt::format(FMT_COMPILE("customer{}@example.com"), order.customer);
}

/// With no zeros at the end of the fraction, as PostgreSQL prints it and as rowhook stores it.
std::string timestamp(std::uint64_t microseconds) {
    const auto seconds = static_cast<std::time_t>(microseconds / 1'000'000);
    std::tm parts{};
    gmtime_r(&seconds, &parts);
    std::string text =
        fmt::format(FMT_COMPILE("{}-{:02}-{:02} {:02}:{:02}:{:02}.{:06}"), parts.tm_year + 1900, parts.tm_mon + 1,
                    parts.tm_mday, parts.tm_hour, parts.tm_min, parts.tm_sec, microseconds % 1'000'000);
    text.erase(text.find_last_not_of('0') + 1);
    if (text.back() == '.') text.pop_back();
    return text;
}

/// The shortest two's complement of a number below 2^23, in base64.
std::string connect_decimal(std::uint64_t unscaled) {
    constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const int bytes = unscaled < 0x80 ? 1 : unscaled < 0x8000 ? 2 : 3;
    const std::uint64_t bits = unscaled << (8 * (3 - bytes));
    std::string text = "====";
    for (int digit = 0; digit <= bytes; ++digit) text[digit] = digits[(bits >> (18 - 6 * digit)) & 63];
    return text;
}

void debezium_row(const std::optional<Order>& order) {
    if (!order) return put("null");
    PUT(R"({{"id":{},"customer_id":{},"status":"{}","amount":"{}","email":"{}","placed":{}}})", order->id,
        order->customer, order->status, connect_decimal(order->cents), email(*order), order->placed);
}

void debezium_event(const Change& change, const std::optional<Order>& before) {
    put(R"({"before":)");
    debezium_row(before);
    put(R"(,"after":)");
    debezium_row(change.after);
    put(R"(,"source":{"version":"2.5.4.Final","connector":"postgresql","name":"shop","ts_ms":)");
    PUT(R"({},"snapshot":"false","db":"shop","sequence":"[\"{}\",\"{}\"]",)", change.time / 1'000,
        change.position - change.place_in_transaction * 184 - 48, change.position);
    PUT(R"("schema":"public","table":"orders","txId":{},"lsn":{},"xmin":null}},)", change.transaction, change.position);
    PUT(R"("op":"{}","ts_ms":{},"transaction":null}})"
        "\n",
        change.before ? 'u' : 'c', change.time / 1'000 + 7);
}

void debezium(const Change& change) {
    debezium_event(change, std::nullopt);
}

void debezium_full(const Change& change) {
    debezium_event(change, change.before);
}

void wal2json_start(const Change& change, char action) {
    PUT(R"({{"action":"{}","xid":{},"timestamp":"{}+00","lsn":"{:X}/{:X}")", action, change.transaction,
        timestamp(change.time), change.position >> 32, change.position & 0xffffffff);
}

void wal2json_mark(const Change& change, char action) {
    wal2json_start(change, action);
    put("}\n");
}

void wal2json(const Change& change) {
    const Order& order = change.after;
    if (change.place_in_transaction == 0) wal2json_mark(change, 'B');
    wal2json_start(change, change.before ? 'U' : 'I');
    PUT(R"(,"schema":"public","table":"orders","columns":[{{"name":"id","type":"bigint","value":{}}},)", order.id);
    PUT(R"({{"name":"customer_id","type":"integer","value":{}}},)", order.customer);
    PUT(R"-({{"name":"status","type":"character varying(12)","value":"{}"}},)-", order.status);
    PUT(R"-({{"name":"amount","type":"numeric(12,2)","value":{}}},)-", amount(order));
    PUT(R"-({{"name":"email","type":"character varying(60)","value":"{}"}},)-", email(order));
    PUT(R"({{"name":"placed","type":"timestamp without time zone","value":"{}"}}])", timestamp(order.placed));
    if (change.before) PUT(R"(,"identity":[{{"name":"id","type":"bigint","value":{}}}])", order.id);
    put("}\n");
    if (change.is_last) wal2json_mark(change, 'C');
}

void plain_row(const Order& order) {
    PUT(R"({{"id":{},"customer_id":{},"status":"{}","amount":{},"email":"{}","placed":"{}"}})", order.id,
        order.customer, order.status, amount(order), email(order), timestamp(order.placed));
}

void maxwell(const Change& change) {
    PUT(R"({{"database":"shop","table":"orders","type":"{}","ts":{},"xid":{},)", change.before ? "update" : "insert",
        change.time / 1'000'000, change.transaction);
    if (change.is_last) {
        put(R"("commit":true,"data":)");
    } else {
        PUT(R"("xoffset":{},"data":)", change.place_in_transaction);
    }
    plain_row(change.after);
    if (change.before) PUT(R"(,"old":{{"status":"{}","amount":{}}})", change.before->status, amount(*change.before));
    put("}\n");
}

void canal(const Change& change) {
    const Order& order = change.after;
    PUT(R"({{"data":[{{"id":"{}","customer_id":"{}","status":"{}","amount":"{}","email":"{}","placed":"{}"}}],)",
        order.id, order.customer, order.status, amount(order), email(order), timestamp(order.placed));
    PUT(R"("database":"shop","es":{},"id":{},"isDdl":false,)", change.time / 1'000, change.transaction);
    put(R"-("mysqlType":{"id":"bigint","customer_id":"int","status":"varchar(12)","amount":"decimal(12,2)",)-"
        R"-("email":"varchar(60)","placed":"datetime(6)"},"old":)-");
    if (change.before) {
        PUT(R"([{{"status":"{}","amount":"{}"}}])", change.before->status, amount(*change.before));
    } else {
        put("null");
    }
    put(R"(,"pkNames":["id"],"sql":"",)"
        R"("sqlType":{"id":-5,"customer_id":4,"status":12,"amount":3,"email":12,"placed":93},"table":"orders",)");
    PUT(R"("ts":{},"type":"{}"}})"
        "\n",
        change.time / 1'000 + 7, change.before ? "UPDATE" : "INSERT");
}

void goldengate(const Change& change) {
    PUT(R"({{"table":"shop.orders","op_type":"{}","op_ts":"{}","current_ts":"{}","pos":"{:020}","xid":"{}",)",
        change.before ? 'U' : 'I', timestamp(change.time), timestamp(change.time + 7'000).replace(10, 1, "T"),
        change.position, change.transaction);
    if (change.before) {
        put(R"("before":)");
        plain_row(*change.before);
        put(",");
    }
    put(R"("after":)");
    plain_row(change.after);
    put("}\n");
}

void csv(const Change& change) {
    const Order& order = change.after;
    PUT("{},{},{},{},{},{}\n", order.id, order.customer, order.status, amount(order), email(order),
        timestamp(order.placed));
}

text stored(std::string_view value) {
    text result{};
    result.length = static_cast<std::uint8_t>(value.copy(result.data, sizeof result.data));
    return result;
}

void floor_record(const Change& change, std::string_view address) {
    const Order& order = change.after;
    const record made{static_cast<std::int64_t>(order.id),
                      static_cast<std::int32_t>(order.customer),
                      change.before.has_value(),
                      stored(order.status),
                      stored(amount(order)),
                      stored(address),
                      stored(timestamp(order.placed))};
    put({reinterpret_cast<const char*>(&made), sizeof made});
}

void records(const Change& change) {
    floor_record(change, email(change.after));
}

void masked_records(const Change& change) {
    floor_record(change, email(change.after).replace(0, 4, "****"));
}

struct Format {
    std::string_view name;
    void (*write)(const Change&);
    std::string_view header;
};

constexpr Format formats[] = {{"debezium", debezium},
                              {"debezium-full", debezium_full},
                              {"wal2json", wal2json},
                              {"maxwell", maxwell},
                              {"canal", canal},
                              {"goldengate", goldengate},
                              {"csv", csv, "id,customer_id,status,amount,email,placed\n"},
                              {"records", records},
                              {"masked-records", masked_records}};

void flush() {
    if (std::fwrite(output.data(), 1, output.size(), stdout) != output.size() || std::fflush(stdout) != 0) {
        std::perror("generate");
        std::exit(1);
    }
    output.clear();
}

void generate(const Format& format, const Workload& workload) {
    put(format.header);
    History history(workload);
    while (const std::optional<Change> change = history.next()) {
        format.write(*change);
        if (output.size() > (1 << 20)) flush();
    }
    flush();
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
    for (const bench::Format& format : bench::formats) {
        if (argc != 6 || format.name != argv[1]) continue;
        bench::generate(format, {std::string_view(argv[2]) == "oltp", std::stoull(argv[3]), std::stoull(argv[4]),
                                 std::stoull(argv[5])});
        return 0;
    }
    std::fputs("usage: generate FORMAT bulk|oltp LOADED CHANGES BAD_EVERY\n", stderr);
    return 2;
}
