#include "exit/journal_header.hpp"

namespace rh::exits {
namespace {

JournalLetters letters_of(const Change& change) {
    JournalLetters letters{.code = journal_code(change).front()};
    const auto spell = [&](std::array<char, 3>& type, Side side) {
        if (change.operation == Operation::Clear || has_image(change.operation, side))
            entry_type(change, side == Side::Before).copy(type.data(), 2);
    };
    spell(letters.before_type, Side::Before);
    spell(letters.after_type, Side::After);
    return letters;
}

JournalLetterTable spell_all() noexcept {
    JournalLetterTable table;
    for (std::size_t operation = 0; operation < operation_count; ++operation) {
        for (std::size_t delivery = 0; delivery < delivery_count; ++delivery) {
            table[operation][delivery] =
                letters_of({static_cast<Operation>(operation), static_cast<Delivery>(delivery)});
        }
    }
    return table;
}

}  // namespace

const JournalLetterTable journal_letters = spell_all();

}  // namespace rh::exits
