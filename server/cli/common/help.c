#include "cli/common/help.h"
#include "base/memory.h"
#include <stdio.h>

static const struct cli_option common_options[] = {
    {"config", 'c', "FILE", "the configuration to read"},
    {"help", 'h', NULL, "print this help"},
};

const struct cli_option *command_option(const struct cli_command *command, size_t index)
{
    size_t own = 0;
    while (command->options && command->options[own].name)
        own++;
    if (index < own)
        return &command->options[index];
    return index - own < COUNT_OF(common_options) ? &common_options[index - own] : NULL;
}

void help_command(const struct cli_command *command)
{
    printf("Usage: webhook-receiver %s", command->name);
    if (command->operands)
        printf(" %s", command->operands);
    printf(" [options]\n\n%s\n", command->summary);
    if (command->details)
        printf("\n%s\n", command->details);
    puts("\nOptions:");
    const struct cli_option *option = NULL;
    for (size_t i = 0; (option = command_option(command, i)); i++) {
        char letter[] = {'-', option->letter, ',', 0};
        char *label = memory_format("%-3s --%s %s", option->letter ? letter : "", option->name,
                                    option->value_name ? option->value_name : "");
        printf("  %-24s  %s\n", label, option->help);
        free(label);
    }
}
