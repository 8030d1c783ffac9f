/* The images of classic exits, written by `rowhook header`. Do not edit: write it again when a table's
 * definition or mapping changes. Any number of a library's files can include it. */
#include <rowhook/classic.h>

/* ---- Table products, for retire_product ---- */
#ifndef RH_LAYOUT_1_6D12A128A54FCC23
#define RH_LAYOUT_1_6D12A128A54FCC23

struct products_source {
    int64_t id; /* bigint */
    struct { uint32_t length; char data[161]; } name; /* varchar(40) */
    int64_t price; /* decimal(8,2) in units of 1e-2 */
};
typedef char products_source_is_not_packed[sizeof(struct products_source) == 184 ? 1 : -1];

/* Indexes of its null indicators, then their count. */
enum {
    PRODUCTS_SOURCE_INDICATORS = 0
};

/* Indexes into a journal header's `absent`. */
enum {
    PRODUCTS_SOURCE_COLUMN_ID = 0,
    PRODUCTS_SOURCE_COLUMN_NAME = 1,
    PRODUCTS_SOURCE_COLUMN_PRICE = 2
};

struct products_final {
    int64_t id; /* bigint */
    struct { uint32_t length; char data[161]; } name; /* varchar(40) */
    int64_t price; /* decimal(8,2) in units of 1e-2 */
    struct { uint32_t length; char data[29]; } state; /* varchar(7), can be NULL */
};
typedef char products_final_is_not_packed[sizeof(struct products_final) == 224 ? 1 : -1];

/* Indexes of its null indicators, then their count. */
enum {
    PRODUCTS_FINAL_NULL_STATE = 0,
    PRODUCTS_FINAL_INDICATORS = 1
};

/* The fingerprint of the layout, which rowhook checks when it loads the library. */
__extension__ RH_EXPORT __attribute__((weak, used)) const char rh_layout_1_6d12a128a54fcc23[] =
    "products\n"
    "products\n"
    "for retire_product\n"
    "source.id\tbigint not null\n"
    "source.name\tvarchar(40) in 160 bytes not null\n"
    "source.price\tdecimal(8,2) not null\n"
    "final.id\tbigint not null\n"
    "final.name\tvarchar(40) in 160 bytes not null\n"
    "final.price\tdecimal(8,2) not null\n"
    "final.state\tvarchar(7) in 28 bytes\n";

#endif

/* ---- Table product_audit ---- */
#ifndef RH_LAYOUT_1_5ACCC9E619CC6C84
#define RH_LAYOUT_1_5ACCC9E619CC6C84

struct product_audit_source {
    int64_t product_id; /* bigint */
    struct { uint32_t length; char data[9]; } entry_type; /* varchar(2) */
    struct { uint32_t length; char data[81]; } source_id; /* varchar(20) */
    struct { uint32_t length; char data[161]; } commit_id; /* varchar(40), can be NULL */
    struct { uint32_t length; char data[48]; } changed_at; /* timestamptz, can be NULL */
};
typedef char product_audit_source_is_not_packed[sizeof(struct product_audit_source) == 336 ? 1 : -1];

/* Indexes of its null indicators, then their count. */
enum {
    PRODUCT_AUDIT_SOURCE_NULL_COMMIT_ID = 0,
    PRODUCT_AUDIT_SOURCE_NULL_CHANGED_AT = 1,
    PRODUCT_AUDIT_SOURCE_INDICATORS = 2
};

/* Indexes into a journal header's `absent`. */
enum {
    PRODUCT_AUDIT_SOURCE_COLUMN_PRODUCT_ID = 0,
    PRODUCT_AUDIT_SOURCE_COLUMN_ENTRY_TYPE = 1,
    PRODUCT_AUDIT_SOURCE_COLUMN_SOURCE_ID = 2,
    PRODUCT_AUDIT_SOURCE_COLUMN_COMMIT_ID = 3,
    PRODUCT_AUDIT_SOURCE_COLUMN_CHANGED_AT = 4
};

struct product_audit_final {
    int64_t product_id; /* bigint */
    struct { uint32_t length; char data[9]; } entry_type; /* varchar(2) */
    struct { uint32_t length; char data[81]; } source_id; /* varchar(20) */
    struct { uint32_t length; char data[161]; } commit_id; /* varchar(40), can be NULL */
    struct { uint32_t length; char data[48]; } changed_at; /* timestamptz, can be NULL */
};
typedef char product_audit_final_is_not_packed[sizeof(struct product_audit_final) == 336 ? 1 : -1];

/* Indexes of its null indicators, then their count. */
enum {
    PRODUCT_AUDIT_FINAL_NULL_COMMIT_ID = 0,
    PRODUCT_AUDIT_FINAL_NULL_CHANGED_AT = 1,
    PRODUCT_AUDIT_FINAL_INDICATORS = 2
};

/* The fingerprint of the layout, which rowhook checks when it loads the library. */
__extension__ RH_EXPORT __attribute__((weak, used)) const char rh_layout_1_5accc9e619cc6c84[] =
    "product_audit\n"
    "product_audit\n"
    "source.product_id\tbigint not null\n"
    "source.entry_type\tvarchar(2) in 8 bytes not null\n"
    "source.source_id\tvarchar(20) in 80 bytes not null\n"
    "source.commit_id\tvarchar(40) in 160 bytes\n"
    "source.changed_at\ttimestamptz in 47 bytes\n"
    "final.product_id\tbigint not null\n"
    "final.entry_type\tvarchar(2) in 8 bytes not null\n"
    "final.source_id\tvarchar(20) in 80 bytes not null\n"
    "final.commit_id\tvarchar(40) in 160 bytes\n"
    "final.changed_at\ttimestamptz in 47 bytes\n";

#endif
