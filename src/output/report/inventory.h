// What `sonde gpu` prints.
#pragma once

#include "hardware/nvidia/driver.h"
#include "output/report/page.h"
#include "record/devices/inventory.h"

struct inventory_request {
    const struct inventory *inventory;
    const struct driver *driver; // null if the properties are not wanted
    int runtime_version;
    bool is_json;
};

// The devices as they are now. JSON takes one line.
void inventory_print(struct page *page, const struct inventory_request *request);
