#include <algorithm>
#include <iterator>

#include "method.hpp"
#include "text.hpp"

namespace stock {
namespace {

/// Each serves as a given name and as a family name. Neither they nor their order can change.
constexpr std::string_view stand_in_names[] = {
    "Abbott",  "Adler",    "Ainsley", "Alden",  "Amari",    "Anders",  "Archer",  "Arden",   "Ashby",   "Ashton",
    "Aubrey",  "Austin",   "Avery",   "Bailey", "Baker",    "Barrett", "Baxter",  "Beckett", "Bellamy", "Bennett",
    "Blair",   "Blake",    "Bowen",   "Brady",  "Brennan",  "Brooks",  "Cameron", "Carson",  "Carter",  "Casey",
    "Cassidy", "Chandler", "Clarke",  "Cole",   "Colton",   "Connor",  "Cooper",  "Corey",   "Dallas",  "Dalton",
    "Darcy",   "Dawson",   "Delaney", "Devon",  "Dixon",    "Donovan", "Drew",    "Easton",  "Elliott", "Ellis",
    "Emerson", "Emery",    "Everett", "Finley", "Fletcher", "Flynn",   "Foster",  "Fraser",  "Garnet",  "Gibson",
    "Grady",   "Graham",   "Grant",   "Gray",   "Hadley",   "Harlow",  "Harper",  "Hayden",  "Hayes",   "Holden",
    "Hollis",  "Hudson",   "Hunter",  "Ingram", "Jensen",   "Jordan",  "Keaton",  "Kelly",   "Kendall", "Kennedy",
    "Kerry",   "Lane",     "Lee",     "Lennox", "Leslie",   "Lincoln", "Logan",   "Lowell",  "Madison", "Marley",
    "Marlow",  "Mason",    "Maxwell", "Mercer", "Merritt",  "Monroe",  "Morgan",  "Murphy",  "Nash",    "Nolan",
    "Oakley",  "Palmer",   "Parker",  "Payton", "Perry",    "Porter",  "Presley", "Quincy",  "Quinn",   "Ramsey",
    "Reed",    "Reese",    "Riley",   "Rowan",  "Sawyer",   "Shelby",  "Sidney",  "Sloane",  "Spencer", "Sutton",
    "Tanner",  "Tate",     "Taylor",  "Tucker", "Vaughn",   "Walker",  "Wesley",  "Winslow"};

/// Word by word, so that a full name agrees with its parts in other columns.
class Name : public Method {
public:
    explicit Name(const Site& site) : Method(site), key_(site.hash_key_for("name")), room_(site.room()) {}

    Datum apply(const rowhook::Call& /*call*/, Side /*side*/, Datum value) override {
        const std::string_view text = fold_case(value.text, folded_);
        result_.clear();
        for (std::size_t end = 0, begin = 0; (begin = text.find_first_not_of(' ', end)) != std::string_view::npos;) {
            end = std::min(text.find(' ', begin), text.size());
            const std::string_view name = stand_in_for(text.substr(begin, end - begin));
            if (result_.empty()) {
                result_ = name.substr(0, room_);
                continue;
            }
            if (result_.size() + 1 + name.size() > room_) break;
            result_.append(" ").append(name);
        }
        return {Kind::string, result_};
    }

private:
    std::string_view stand_in_for(std::string_view word) const {
        const std::size_t index = key_.digest(word)[0] % std::size(stand_in_names);
        const std::string_view name = stand_in_names[index];
        const bool is_its_own = (name[0] | 0x20) == word[0] && name.substr(1) == word.substr(1);
        return is_its_own ? stand_in_names[(index + 1) % std::size(stand_in_names)] : name;
    }

    rowhook::HashKey key_;
    std::size_t room_;
    std::string folded_;
    std::string result_;
};

}  // namespace

MethodPointer make_name(const Site& site, const rowhook::Param& /*options*/) {
    if (!site.takes_text()) site.refuse_type("name is for text");
    return std::make_unique<Name>(site);
}

}  // namespace stock
