#include "method.hpp"

namespace stock {
namespace {

/// Applies other methods at paths in a document.
class Json : public Method {
public:
    Json(const Site& site, const rowhook::Param& paths) : Method(site) {
        for (const rowhook::Param entry : paths)
            parts_.push_back({site.setup.json_path(entry.key()), read_method({site.setup, entry, site.column, true})});
    }

    Datum apply(const rowhook::Call& call, Side side, Datum value) override {
        if (value.text.empty()) return value;
        for (const Part& part : parts_) {
            const rowhook::JsonMatches found = call.json(part.path, value.text);
            for (std::size_t i = 0; i < found.size(); ++i) {
                const Kind kind = found[i].kind;
                if (kind == Kind::null) continue;
                if (kind != Kind::string && kind != Kind::number && !part.method->takes_any_kind())
                    part.method->refuse_value("is no string or number; end the path in [*] or .*, or use redact");
                found.replace(i, part.method->apply(call, side, found[i]));
            }
            const rh_value edited = found.document().raw();
            value.text = {edited.as.data, edited.length};
        }
        return value;
    }

    std::optional<Collision> keep_apart(const UniqueIndex& index) override {
        for (const Part& part : parts_) {
            if (std::optional<Collision> collision = part.method->keep_apart(index)) return collision;
        }
        return {};
    }

    std::vector<Input> subjects() const override {
        std::vector<Input> all;
        for (const Part& part : parts_) {
            for (const Input& subject : part.method->subjects()) all.push_back(subject);
        }
        return all;
    }

private:
    struct Part {
        rowhook::JsonPath path;
        MethodPointer method;
    };

    std::vector<Part> parts_;
};

}  // namespace

MethodPointer make_json(const Site& site, const rowhook::Param& options) {
    if (!site.is(rowhook::Type::json) && !site.is(rowhook::Type::text))
        site.refuse_type("json is for json, jsonb and text with no limit");
    if (!options.is_map() || options.size() == 0) site.entry.refuse("must be like {json: {$.contact.email: email}}");
    return std::make_unique<Json>(site, options);
}

}  // namespace stock
