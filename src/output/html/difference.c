// The data of the before-and-after page.
#include "output/report/difference.h"
#include "analysis/figures.h"
#include "analysis/place.h"
#include "core/alloc.h"
#include "output/html/html.h"
#include "output/html/tables.h"
#include "output/html/tree.h"
#include "output/report/json.h"

// The stacks of all the runs in one profile, where a function is known by its name alone.
struct blend {
    struct profile *profile;
    VEC(uint32_t) frame_of_name;
    uint32_t own_file; // stands for all of the user's source
    struct tree tree;
};

static uint32_t blend_function(struct blend *blend, const struct analysis *run, uint32_t id)
{
    struct profile *profile = blend->profile;
    const struct function *function = profile_function(run->profile, id);
    uint32_t name = profile_intern(profile, function_name(run->profile, id));
    while (blend->frame_of_name.count <= name)
        VEC_PUSH(&blend->frame_of_name, 0);
    if (blend->frame_of_name.items[name])
        return blend->frame_of_name.items[name];
    struct module module = {profile_intern(profile, cell_module(run->profile, function->module).text)};
    struct function blended = {name, profile_define(profile, ROW_MODULE, &module),
                               run->is_own_file[function->file] ? blend->own_file : 0,
                               .language = function->language, .flags = function->flags};
    struct frame frame = {profile_define(profile, ROW_FUNCTION, &blended)};
    return blend->frame_of_name.items[name] = profile_define(profile, ROW_FRAME, &frame);
}

// The bin is 0 for before and 1 for after.
static void blend_run(struct blend *blend, const struct analysis *run, uint32_t bin, size_t runs)
{
    const struct profile *profile = run->profile;
    AUTO(alloc_free) uint32_t *frames = alloc_zeroed(profile_count(profile, ROW_FUNCTION), sizeof *frames);
    AUTO(alloc_free) uint32_t *stacks = alloc_zeroed(profile_count(profile, ROW_STACK), sizeof *stacks);
    for (uint32_t id = 0; id < profile_count(profile, ROW_STACK); id++) {
        if (id && run->stacks[id].size) {
            uint32_t function = stack_tip(profile, id)->function;
            frames[function] = frames[function] ?: blend_function(blend, run, function);
            struct stack stack = {stacks[profile_stack(profile, id)->parent], frames[function]};
            stacks[id] = profile_define(blend->profile, ROW_STACK, &stack);
        }
        if (run->stacks[id].self_us)
            VEC_PUSH(
                &blend->tree.loads,
                ((struct load){bin, stacks[id], .time_us = (double)run->stacks[id].self_us / (double)runs}));
    }
}

static void put_blended_tree(struct page *page, struct texts *texts, const struct side sides[2])
{
    struct blend blend = {profile_new()};
    blend.own_file = profile_define(blend.profile, ROW_FILE, &(struct file){.flags = FILE_MISSING});
    blend.tree = (struct tree){blend.profile, (bool[]){false, true}};
    for (uint32_t side = 0; side < 2; side++)
        for (size_t run = 0; run < sides[side].count; run++)
            blend_run(&blend, sides[side].runs[run], side, sides[side].count);
    tree_prune(&blend.tree);
    put_tree(page, texts, &blend.tree);
    tree_free(&blend.tree);
    vec_free(&blend.frame_of_name);
    profile_free(&blend.profile);
}

static void put_sides(struct page *page, const struct side sides[2], const char *const paths[2])
{
    put_key(page, "sides");
    for (int side = 0; side < 2; side++) {
        const struct analysis *run = sides[side].runs[0];
        AUTO(buffer_free) struct buffer command = {0};
        figure_append_job(&command, run->profile);
        double sample_us = run->sample_count ? run->sampled_us / (double)run->sample_count : 0;
        buffer_format(&page->text, "%s{\"runs\":%zu,\"sample_us\":%.0f,\"path\":", side ? "," : "[",
                      sides[side].count, sample_us);
        json_put_string(page, paths[side]);
        put_key(page, "command");
        json_put_string(page, command.bytes);
        buffer_text(&page->text, side ? "}]" : "}");
    }
}

static void put_compared_tables(struct page *page, struct texts *texts, const struct comparison *comparison)
{
    static const enum change_field columns[] = {CHANGE_BEFORE, CHANGE_AFTER,   CHANGE_DIFFERENCE,
                                                CHANGE_BAR,    CHANGE_VERDICT, CHANGE_NAME,
                                                CHANGE_FILE,   CHANGE_SOURCE};
    put_key(page, "tables");
    buffer_text(&page->text, "[");
    VEC_EACH (topic, &comparison->topics) {
        const struct sheet *sheet = &topic->changes;
        if (!sheet->row_count)
            continue;
        const char *keys[COUNT_OF(columns) + 1] = {0};
        for (size_t i = 0; i < COUNT_OF(columns); i++)
            keys[i] = sheet->fields[columns[i]].key;
        put_plain_table(page, texts, topic->spec->key, topic->spec->title, sheet, keys);
    }
    buffer_text(&page->text, "]");
}

void html_write_difference(FILE *out, const struct side sides[2], const struct comparison *comparison,
                           const char *const paths[2])
{
    AUTO(capture_close) struct capture text, data;
    capture_open(&text);
    capture_open(&data);
    struct page *page = &data.page;
    AUTO(texts_close) struct texts texts;
    texts_open(&texts);
    buffer_text(&page->text, "{\"page\":\"difference\",");
    json_put_members(page, &comparison->outcome, 0);
    difference_print(&text.page, sides, comparison, &(struct difference_request){{paths[0], paths[1]}});
    put_key(page, "text");
    json_put_string(page, capture_text(&text));
    put_sides(page, sides, paths);
    put_blended_tree(page, &texts, sides);
    put_compared_tables(page, &texts, comparison);
    put_texts(page, &texts);
    buffer_text(&page->text, "}");
    shell_write(out, &data);
}
