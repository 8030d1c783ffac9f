#include "model/value.hpp"

#include <cmath>

namespace rh {

bool operator==(const Value& a, const Value& b) {
    if (a.kind() != b.kind()) return false;
    if (a.is_string()) return a.as_string() == b.as_string();
    if (a.kind() == Value::Kind::Real) {
        return a.as_real() == b.as_real() || (std::isnan(a.as_real()) && std::isnan(b.as_real()));
    }
    return a.as_integer() == b.as_integer();
}

}  // namespace rh
