#include "problems/problem.h"
#include "base/memory.h"
#include "base/text.h"

struct problem *problems_add(struct problems *problems, enum problem_kind kind,
                             const char *endpoint, char *text)
{
    struct problem *problem = index_get(&problems->by_endpoint[kind], endpoint);
    if (problem) {
        char *first = problem->text;
        problem->text = memory_format("%s %s", first, text);
        free(first);
        free(text);
        return problem;
    }
    problem = memory_zeroed(sizeof *problem);
    *problem = (struct problem){.kind = kind, .endpoint = memory_copy_text(endpoint), .text = text};
    index_put(&problems->by_endpoint[kind], problem->endpoint, problem);
    problems->count++;
    return problem;
}

void problems_add_copy(struct problems *problems, const struct problem *problem)
{
    problems_add(problems, problem->kind, problem->endpoint, memory_copy_text(problem->text))
        ->is_local = problem->is_local;
}

const struct problem *problems_find(const struct problems *problems, enum problem_kind kind,
                                    const char *endpoint)
{
    return index_get(&problems->by_endpoint[kind], endpoint);
}

static int worst_first(const void *left, const void *right)
{
    const struct problem *a = *(struct problem *const *)left, *b = *(struct problem *const *)right;
    return a->kind != b->kind ? (int)a->kind - (int)b->kind : strcmp(a->endpoint, b->endpoint);
}

const struct problem **problems_in_order(const struct problems *problems)
{
    const struct problem **list = memory_zeroed((problems->count + 1) * sizeof(struct problem *));
    size_t count = 0;
    for (enum problem_kind kind = 0; kind < PROBLEM_KINDS; kind++)
        for (size_t at = 0; (list[count] = index_next(&problems->by_endpoint[kind], &at));)
            count++;
    qsort(list, count, sizeof(struct problem *), worst_first);
    return list;
}

struct problems problems_copy(const struct problems *problems)
{
    struct problems copy = {.unknown = problems->unknown};
    const struct problem *problem;
    for (enum problem_kind kind = 0; kind < PROBLEM_KINDS; kind++)
        for (size_t at = 0; (problem = index_next(&problems->by_endpoint[kind], &at));)
            problems_add_copy(&copy, problem);
    return copy;
}

void problems_release(struct problems *problems)
{
    for (enum problem_kind kind = 0; kind < PROBLEM_KINDS; kind++) {
        struct problem *problem;
        for (size_t at = 0; (problem = index_next(&problems->by_endpoint[kind], &at));) {
            free(problem->endpoint);
            free(problem->text);
            free(problem);
        }
        index_release(&problems->by_endpoint[kind]);
    }
    *problems = (struct problems){0};
}

static void add_text_or_null(cJSON *object, const char *name, const char *text)
{
    if (*text)
        text_add_member(object, name, slice_of(text));
    else
        cJSON_AddNullToObject(object, name);
}

cJSON *problem_json(const struct problem *problem)
{
    cJSON *object = cJSON_CreateObject();
    cJSON_AddStringToObject(object, "problem", problem_names[problem->kind]);
    add_text_or_null(object, "endpoint", problem->endpoint);
    text_add_member(object, "text", slice_of(problem->text));
    return object;
}

cJSON *problems_json(const struct problems *problems)
{
    cJSON *object = cJSON_CreateObject(), *array = cJSON_AddArrayToObject(object, "problems");
    const struct problem **list = problems_in_order(problems);
    for (size_t i = 0; list[i]; i++)
        cJSON_AddItemToArray(array, problem_json(list[i]));
    free(list);
    add_text_or_null(object, "unknown", problems->unknown.message);
    return object;
}

static const char *text_of(const cJSON *object, const char *name)
{
    const char *text = cJSON_GetStringValue(cJSON_GetObjectItem(object, name));
    return text ? text : "";
}

bool problems_read_json(struct problems *problems, struct slice text)
{
    cJSON *object = cJSON_ParseWithLength(text.data, text.bytes);
    const cJSON *array = cJSON_GetObjectItem(object, "problems");
    bool is_sound = cJSON_IsArray(array);
    for (const cJSON *each = is_sound ? array->child : NULL; each; each = each->next) {
        enum problem_kind kind = problem_kind_named(slice_of(text_of(each, "problem")));
        is_sound &= kind < PROBLEM_KINDS;
        if (is_sound)
            problems_add(problems, kind, text_of(each, "endpoint"),
                         memory_copy_text(text_of(each, "text")));
    }
    error_set(&problems->unknown, "%s", text_of(object, "unknown"));
    cJSON_Delete(object);
    return is_sound;
}
