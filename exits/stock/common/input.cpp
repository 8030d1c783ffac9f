#include "input.hpp"

#include <string>

#include "names.hpp"

namespace stock {
namespace {

Input::From table_with(const rowhook::Setup& setup, const rowhook::Param& place, std::string_view name,
                       Input::From preferred) {
    const bool in_source = setup.source().find(name).has_value();
    const bool in_final = setup.final().find(name).has_value();
    if (in_source && in_final) return preferred;
    if (in_source || in_final) return in_source ? Input::From::source : Input::From::final;

    Names known = names_of(setup.source());
    for (const rowhook::Column column : setup.final()) {
        if (!setup.source().find(column.name())) known.push_back(column.name());
    }
    place.refuse("names " + std::string(name) + ", which is not a column; " + suggestion(name, known));
}

}  // namespace

Input::Input(const rowhook::Setup& setup, const rowhook::Param& place, std::string_view name, From preferred)
    : from_(table_with(setup, place, name, preferred)),
      column_((from_ == From::source ? setup.source() : setup.final()).column(name)) {}

std::optional<rowhook::Image> Input::holder(const rowhook::Call& call, Side side) const {
    const rowhook::Image image = from_ == From::final   ? final_image(call, side)
                                 : side == Side::before ? call.before()
                                                        : call.after();
    if (image.has(index())) return image;
    if (side == Side::after && is_update(call)) return holder(call, Side::before);
    return {};
}

bool Input::is_unchanged(const rowhook::Call& call) const {
    return is_update(call) && from_ == From::source && !call.after().has(index());
}

rowhook::Image final_image(const rowhook::Call& call, Side side) {
    return side == Side::before && is_update(call) ? call.old_final() : call.final();
}

bool is_update(const rowhook::Call& call) {
    return call.point() == rowhook::Point::before_update || call.point() == rowhook::Point::after_update;
}

bool is_delete(const rowhook::Call& call) {
    return call.point() == rowhook::Point::before_delete || call.point() == rowhook::Point::after_delete;
}

bool is_written_as_delete(const rowhook::Call& call) {
    return call.written_as() == rowhook::Write::delete_ || call.written_as() == rowhook::Write::delete_if_present;
}

void fail_absent(std::string_view column, std::string_view needed_for) {
    throw rowhook::Error("RHABSENT", "the change lacks the column " + std::string(column) + ", which " +
                                         std::string(needed_for) +
                                         " needs; have the source send whole rows, as with REPLICA IDENTITY FULL");
}

}  // namespace stock
