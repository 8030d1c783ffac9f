// Prints what a compiled exit relies on, for the members that a frozen version had.

#include <rowhook/classic.h>
#include <rowhook/notify.h>

#include <cstddef>
#include <cstdio>
#include <typeinfo>

#define CONSTANT(name) std::printf("%s = %d\n", #name, name);
#define TYPE(type) std::printf("%s is %s\n", #type, typeid(type).name());
#define FIXED(type) std::printf("%s has %zu bytes\n", #type, sizeof(type));
// NOLINTBEGIN(bugprone-macro-parentheses): `type` names a type
#define MEMBER(type, member) \
    std::printf("%s.%s at %zu is %s\n", #type, #member, offsetof(type, member), typeid(type{}.member).name());
// NOLINTEND(bugprone-macro-parentheses)

int main() {
#include "members.inc"
}
