/* One change as the generator hands it to the floor: ready to bind, so that the floor only runs statements. */
#pragma once

#include <stdint.h>

struct text {
    uint8_t length;
    char data[31];
};

struct record {
    int64_t id;
    int32_t customer_id;
    int32_t is_update;
    struct text status, amount, email, placed;
};
