// Loops that go through all the data each time that they look something up.
#include "analysis/code/scripts.h"
#include "analysis/findings/loops/search_text.h"
#include "analysis/findings/rules/rules.h"
#include "core/match.h"

bool judge_list_search(struct evidence *evidence, struct finding *finding)
{
    const struct analysis *analysis = evidence->analysis;
    const struct profile *profile = analysis->profile;
    if (!evidence_activities(evidence)->has_scripts)
        return false;
    AUTO(line_vote_free) struct line_vote vote = LINE_VOTE;
    for (uint32_t id = 1; id < profile_count(profile, ROW_STACK); id++)
        if (analysis->stacks[id].self_us)
            line_vote_add(&vote, evidence_looped_line(evidence, id),
                          (double)analysis->stacks[id].self_us / 1e6);
    const struct frame *frame = profile_frame(profile, vote.frame);
    if (profile_function(profile, frame->function)->language != LANGUAGE_PYTHON ||
        !evidence_reaches(evidence, vote.seconds, 0.5))
        return false;
    AUTO(text_free) char *name = list_searched_at(analysis, frame);
    if (!name)
        return false;
    // An operator of a library's, such as NumPy's `@`, may be on the same line.
    AUTO(table_free) struct table lines = script_lines_measure(analysis, true);
    if (script_line_times(analysis, &lines, frame).seconds[WORK_NATIVE] > 0.8 * vote.seconds)
        return false;
    finding->seconds = evidence_wall_s(evidence, vote.seconds);
    finding_at_frame(finding, evidence, vote.frame);
    finding->text =
        text_format("%.0f%% of the CPU time goes to `in`, which searches the list `%s` item by item.",
                    evidence_percent(evidence, vote.seconds), name);
    // The list stays, since the job may rely on its order and on its repeated items.
    finding->advice =
        text_format("Write `%s_set = set(%s)` before the loop, and test `in %s_set`. Where the loop "
                    "changes the list, change the set too.",
                    name, name, name);
    return true;
}

enum sql_work { SQL_NONE, SQL_OTHER, SQL_STEPPING, SQL_NO_INDEX_WOULD_HELP, SQL_KINDS };

// The names are in SQLite's btree.c, vdbeaux.c, vdbesort.c and func.c. A query that seeks has an index
// already, and one that sorts or matches patterns may gain nothing from one.
static enum sql_work sql_work_of(const struct profile *profile, uint32_t function)
{
    const char *name = function_name(profile, function) ?: "";
    if (strcmp(name, "likeFunc") == 0 || strcmp(name, "patternCompare") == 0)
        return SQL_NO_INDEX_WOULD_HELP;
    if (fits_pattern(name, "@(sqlite3BtreeNext|sqlite3BtreePayload*|getCellInfo|btreeParseCellPtr)"))
        return SQL_STEPPING; // to the next row, and into it
    if (!starts_with(name, "sqlite3"))
        return SQL_NONE;
    if (fits_pattern(name, "sqlite3@(Btree*Moveto*|BtreeInsert|VdbeRecordCompare*|VdbeSorter*)"))
        return SQL_NO_INDEX_WOULD_HELP;
    return SQL_OTHER;
}

bool judge_table_scan(struct evidence *evidence, struct finding *finding)
{
    const struct analysis *analysis = evidence->analysis;
    const struct profile *profile = analysis->profile;
    AUTO(alloc_free) uint8_t *by_function = alloc_zeroed(profile_count(profile, ROW_FUNCTION), 1);
    bool has_stepped = false;
    for (uint32_t id = 1; id < profile_count(profile, ROW_FUNCTION); id++)
        has_stepped |= (by_function[id] = sql_work_of(profile, id)) == SQL_STEPPING;
    if (!has_stepped)
        return false;
    AUTO(alloc_free) uint8_t *works = alloc_zeroed(profile_count(profile, ROW_STACK), 1);
    AUTO(line_vote_free) struct line_vote vote = LINE_VOTE;
    for (uint32_t id = 1; id < profile_count(profile, ROW_STACK); id++) {
        works[id] =
            MAX(works[profile_stack(profile, id)->parent], by_function[stack_tip(profile, id)->function]);
        if (works[id])
            line_vote_add(&vote, evidence_looped_line(evidence, id),
                          (double)analysis->stacks[id].self_us / 1e6);
    }
    double times_s[SQL_KINDS] = {0};
    for (uint32_t id = 1; id < profile_count(profile, ROW_STACK); id++)
        if (analysis->stacks[id].own_frame == vote.frame)
            times_s[works[id]] += (double)analysis->stacks[id].self_us / 1e6;
    // Where much is outside SQLite, the query returns many of the rows that it reads.
    if (!evidence_reaches(evidence, vote.seconds, 0.3) || times_s[SQL_NONE] > 0.1 * vote.seconds ||
        times_s[SQL_STEPPING] < 0.02 * vote.seconds || times_s[SQL_NO_INDEX_WOULD_HELP] > 0.02 * vote.seconds)
        return false;
    AUTO(text_free) char *column = column_searched_at(analysis, profile_frame(profile, vote.frame));
    if (!column)
        return false;
    finding->seconds = evidence_wall_s(evidence, vote.seconds);
    finding_at_frame(finding, evidence, vote.frame);
    finding->text =
        text_format("%.0f%% of the CPU time goes to SQLite, which reads a whole table for each query.",
                    evidence_percent(evidence, vote.seconds));
    finding->advice = text_format(
        "Before the loop, run `CREATE INDEX IF NOT EXISTS your_table_%s ON your_table(%s)`, with your "
        "table's name.",
        column, column);
    return true;
}
