#include "config/readers/loading.h"
#include "base/memory.h"

void entry_fault(struct loading *loading, const struct section *section, const struct entry *entry,
                 const char *message)
{
    faults_add(&loading->faults, entry->place, "[%s] %s: %s", section->title, entry->name, message);
}

void section_fault(struct loading *loading, const struct section *section, const char *setting,
                   const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *message = memory_format_list(format, arguments);
    va_end(arguments);
    const struct entry *entry = setting ? section_entry(section, setting) : NULL;
    faults_add(&loading->faults, entry ? entry->place : section->place, "[%s] %s", section->title,
               message);
    free(message);
}

void file_line_fault(struct loading *loading, const char *path, unsigned line, const char *message)
{
    faults_add(&loading->faults, loading->place, "%s %s:%u: %s", loading->setting->name, path, line,
               message);
}

char *path_within(const char *folder, const char *path)
{
    while (strncmp(path, "./", 2) == 0)
        path += 1 + strspn(path + 1, "/");
    char *whole = memory_format("%s/%s", *path == '/' ? "" : folder, path);
    config_clean_path(whole);
    return whole;
}

char *loading_path(const struct loading *loading, const char *path)
{
    return path_within(loading->place.file->folder, path);
}
