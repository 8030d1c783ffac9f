#include "exit_test/read/events.hpp"

#include <rowhook/notify.h>

#include "config/read/section.hpp"

namespace rh::exit_test {
namespace {

/// Gives the fields of an event: to send it, or to read it from a case. So one function lists them for both.
class Fields {
public:
    explicit Fields(Event& event, Section* section = nullptr) : event_(event), section_(section) {}

    std::uint64_t number(const char* name, std::uint64_t otherwise = 0, std::uint64_t most = UINT64_MAX) {
        std::uint64_t& number = event_.numbers.try_emplace(name, otherwise).first->second;
        if (section_ != nullptr) section_->read_number(name, number, 0, most);
        return number;
    }
    const std::string& text(const char* name, const char* otherwise) {
        std::string& text = event_.texts.try_emplace(name, otherwise).first->second;
        if (section_ != nullptr) section_->read(name, text);
        return text;
    }

    int code() { return static_cast<int>(number("code", 0, INT32_MAX)); }
    std::uint32_t import() { return static_cast<std::uint32_t>(number("import", 1, UINT32_MAX)); }
    ImportCounts counts() {
        return {number("read"), number("skipped"), number("rejected"), number("sent"), number("data_errors")};
    }

    bool is_held = false;

private:
    Event& event_;
    Section* section_;
};

struct EventKind {
    std::string_view name;
    std::uint32_t code;
    std::uint32_t wide_code;
    void (*send)(Fields&, Notifier&);
};

void send_dml_error(Fields& is, Notifier& to) {
    const Failure failure{.fault = Fault::Row,
                          .code = is.text("message_id", code::refused),
                          .cause = is.text("message", "the target refuses the row"),
                          .driver_code = is.code()};
    is.is_held = to.dml_error({is.import(), failure, is.number("record", 1), is.number("dml", 1),
                               is.number("statement"), is.text("data", "{}")});
}

constexpr EventKind kinds[] = {
    {"initialize", RH_NOTIFY_INITIALIZE, RH_NOTIFY_INITIALIZE_EON, [](Fields&, Notifier& to) { to.initialize(); }},
    {"client_error", RH_NOTIFY_CLIENT_ERROR, RH_NOTIFY_CLIENT_ERROR,
     [](Fields& is, Notifier& to) { to.client_error({.code = code::connection, .driver_code = is.code()}); }},
    {"database_error", RH_NOTIFY_DATABASE_ERROR, RH_NOTIFY_DATABASE_ERROR,
     [](Fields& is, Notifier& to) { to.database_error({.code = code::target, .driver_code = is.code()}); }},
    {"exit", RH_NOTIFY_EXIT, RH_NOTIFY_EXIT, [](Fields& is, Notifier& to) { to.exit(is.code()); }},
    {"database_restart", RH_NOTIFY_DATABASE_RESTART, RH_NOTIFY_DATABASE_RESTART,
     [](Fields&, Notifier& to) { to.database_restart(); }},
    {"table_statistics", RH_NOTIFY_TABLE_STATISTICS, RH_NOTIFY_TABLE_STATISTICS64,
     [](Fields& is, Notifier& to) {
         to.table_statistics(is.text("type", "I").front(), is.text("database", "main"), is.text("table", "test"),
                             is.number("count"));
     }},
    {"import_begin", RH_NOTIFY_IMPORT_BEGIN, RH_NOTIFY_IMPORT_BEGIN,
     [](Fields& is, Notifier& to) { to.import_begin(is.import()); }},
    {"import_end", RH_NOTIFY_IMPORT_END, RH_NOTIFY_IMPORT_END64,
     [](Fields& is, Notifier& to) { to.import_end(is.import(), is.counts()); }},
    {"checkpoint_begin", RH_NOTIFY_CHECKPOINT_BEGIN, RH_NOTIFY_CHECKPOINT_BEGIN64,
     [](Fields& is, Notifier& to) { to.checkpoint_begin(is.number("record", 1)); }},
    {"checkpoint_end", RH_NOTIFY_CHECKPOINT_END, RH_NOTIFY_CHECKPOINT_END64,
     [](Fields& is, Notifier& to) { to.checkpoint_end(is.number("record", 1)); }},
    {"error_table", RH_NOTIFY_ERROR_TABLE, RH_NOTIFY_ERROR_TABLE64,
     [](Fields& is, Notifier& to) { to.error_table(is.text("table", "rowhook_errors"), is.number("rows")); }},
    {"dml_error", RH_NOTIFY_DML_ERROR, RH_NOTIFY_DML_ERROR, send_dml_error},
    {"interim", RH_NOTIFY_INTERIM, RH_NOTIFY_INTERIM64,
     [](Fields& is, Notifier& to) {
         to.interim(is.import(), is.counts(), is.number("statements"), is.number("requests"));
     }},
};

const EventKind* read_kind(Reader& reader, const Node& name) {
    std::vector<std::string_view> names;
    for (const EventKind& kind : kinds) names.push_back(kind.name);
    const std::optional<std::size_t> index = reader.choice(name, names);
    return index ? &kinds[*index] : nullptr;
}

}  // namespace

std::vector<Event> read_events(Reader& reader, const Node& node) {
    std::vector<Event> events;
    for (const Node& item : reader.list(node)) {
        const bool has_fields = item.is_map() && item.items().size() == 1;
        const Node fields = has_fields ? item.items().front() : Node{.line = item.line};
        const Node name{.kind = Node::Kind::Scalar, .line = item.line, .key = item.key, .text = fields.key};
        const EventKind* kind = read_kind(reader, has_fields ? name : item);
        if (kind == nullptr) continue;
        Section section(reader, fields, "the event " + std::string(kind->name));
        Fields read(events.emplace_back(Event{std::string(kind->name)}), &section);
        Notifier nobody;
        kind->send(read, nobody);
        section.finish();
    }
    return events;
}

std::vector<std::string> read_event_names(Reader& reader, const Node& node) {
    std::vector<std::string> names;
    for (const Node& item : reader.list(node)) {
        if (const EventKind* kind = read_kind(reader, item)) names.emplace_back(kind->name);
    }
    return names;
}

std::string_view event_name(std::uint32_t code) {
    for (const EventKind& kind : kinds) {
        if (kind.code == code || kind.wide_code == code) return kind.name;
    }
    return {};
}

bool send(const Event& event, Notifier& notifier) {
    Event sent = event;
    Fields fields(sent);
    for (const EventKind& kind : kinds) {
        if (kind.name == event.name) kind.send(fields, notifier);
    }
    return fields.is_held;
}

}  // namespace rh::exit_test
