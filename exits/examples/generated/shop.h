/* The images of classic exits, written by `rowhook header`. Do not edit: write it again when a table's
 * definition or mapping changes. Any number of a library's files can include it. */
#include <rowhook/classic.h>

/* ---- Table orders, for check_credit ---- */
#ifndef RH_LAYOUT_1_5766AB29F182BD3D
#define RH_LAYOUT_1_5766AB29F182BD3D

struct orders_source {
    int64_t id; /* bigint */
    int64_t customer_id; /* bigint */
    struct { uint32_t length; char data[161]; } item; /* varchar(40) */
    int64_t amount; /* decimal(12,2) in units of 1e-2 */
    struct { uint32_t length; char data[49]; } status; /* varchar(12), can be NULL */
};
typedef char orders_source_is_not_packed[sizeof(struct orders_source) == 248 ? 1 : -1];

/* Indexes of its null indicators, then their count. */
enum {
    ORDERS_SOURCE_NULL_STATUS = 0,
    ORDERS_SOURCE_INDICATORS = 1
};

/* Indexes into a journal header's `absent`. */
enum {
    ORDERS_SOURCE_COLUMN_ID = 0,
    ORDERS_SOURCE_COLUMN_CUSTOMER_ID = 1,
    ORDERS_SOURCE_COLUMN_ITEM = 2,
    ORDERS_SOURCE_COLUMN_AMOUNT = 3,
    ORDERS_SOURCE_COLUMN_STATUS = 4
};

struct orders_final {
    int64_t id; /* bigint */
    int64_t customer_id; /* bigint */
    struct { uint32_t length; char data[161]; } item; /* varchar(40) */
    int64_t amount; /* decimal(12,2) in units of 1e-2 */
    struct { uint32_t length; char data[49]; } status; /* varchar(12), can be NULL */
};
typedef char orders_final_is_not_packed[sizeof(struct orders_final) == 248 ? 1 : -1];

/* Indexes of its null indicators, then their count. */
enum {
    ORDERS_FINAL_NULL_STATUS = 0,
    ORDERS_FINAL_INDICATORS = 1
};

/* The fingerprint of the layout, which rowhook checks when it loads the library. */
__extension__ RH_EXPORT __attribute__((weak, used)) const char rh_layout_1_5766ab29f182bd3d[] =
    "orders\n"
    "orders\n"
    "for check_credit\n"
    "source.id\tbigint not null\n"
    "source.customer_id\tbigint not null\n"
    "source.item\tvarchar(40) in 160 bytes not null\n"
    "source.amount\tdecimal(12,2) not null\n"
    "source.status\tvarchar(12) in 48 bytes\n"
    "final.id\tbigint not null\n"
    "final.customer_id\tbigint not null\n"
    "final.item\tvarchar(40) in 160 bytes not null\n"
    "final.amount\tdecimal(12,2) not null\n"
    "final.status\tvarchar(12) in 48 bytes\n";

#endif

/* ---- Table customers ---- */
#ifndef RH_LAYOUT_1_E4C258D6ED82A9B5
#define RH_LAYOUT_1_E4C258D6ED82A9B5

struct customers_source {
    int64_t id; /* bigint */
    struct { uint32_t length; char data[161]; } name; /* varchar(40) */
    struct { uint32_t length; char data[241]; } email; /* varchar(60), can be NULL */
    struct { uint32_t length; char data[81]; } phone; /* varchar(20), can be NULL */
    struct { uint32_t length; char data[9]; } country; /* varchar(2) */
    int64_t credit_limit; /* decimal(12,2) in units of 1e-2 */
};
typedef char customers_source_is_not_packed[sizeof(struct customers_source) == 536 ? 1 : -1];

/* Indexes of its null indicators, then their count. */
enum {
    CUSTOMERS_SOURCE_NULL_EMAIL = 0,
    CUSTOMERS_SOURCE_NULL_PHONE = 1,
    CUSTOMERS_SOURCE_INDICATORS = 2
};

/* Indexes into a journal header's `absent`. */
enum {
    CUSTOMERS_SOURCE_COLUMN_ID = 0,
    CUSTOMERS_SOURCE_COLUMN_NAME = 1,
    CUSTOMERS_SOURCE_COLUMN_EMAIL = 2,
    CUSTOMERS_SOURCE_COLUMN_PHONE = 3,
    CUSTOMERS_SOURCE_COLUMN_COUNTRY = 4,
    CUSTOMERS_SOURCE_COLUMN_CREDIT_LIMIT = 5
};

struct customers_final {
    int64_t id; /* bigint */
    struct { uint32_t length; char data[161]; } name; /* varchar(40) */
    struct { uint32_t length; char data[241]; } email; /* varchar(60), can be NULL */
    struct { uint32_t length; char data[81]; } phone; /* varchar(20), can be NULL */
    struct { uint32_t length; char data[9]; } country; /* varchar(2) */
    int64_t credit_limit; /* decimal(12,2) in units of 1e-2 */
};
typedef char customers_final_is_not_packed[sizeof(struct customers_final) == 536 ? 1 : -1];

/* Indexes of its null indicators, then their count. */
enum {
    CUSTOMERS_FINAL_NULL_EMAIL = 0,
    CUSTOMERS_FINAL_NULL_PHONE = 1,
    CUSTOMERS_FINAL_INDICATORS = 2
};

/* The fingerprint of the layout, which rowhook checks when it loads the library. */
__extension__ RH_EXPORT __attribute__((weak, used)) const char rh_layout_1_e4c258d6ed82a9b5[] =
    "customers\n"
    "customers\n"
    "source.id\tbigint not null\n"
    "source.name\tvarchar(40) in 160 bytes not null\n"
    "source.email\tvarchar(60) in 240 bytes\n"
    "source.phone\tvarchar(20) in 80 bytes\n"
    "source.country\tvarchar(2) in 8 bytes not null\n"
    "source.credit_limit\tdecimal(12,2) not null\n"
    "final.id\tbigint not null\n"
    "final.name\tvarchar(40) in 160 bytes not null\n"
    "final.email\tvarchar(60) in 240 bytes\n"
    "final.phone\tvarchar(20) in 80 bytes\n"
    "final.country\tvarchar(2) in 8 bytes not null\n"
    "final.credit_limit\tdecimal(12,2) not null\n";

#endif
