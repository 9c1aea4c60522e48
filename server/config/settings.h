/* settings.h: the tables of settings, and how a section is read by them. */
#ifndef CONFIG_SETTINGS_H
#define CONFIG_SETTINGS_H
#include "config/readers/readers.h"

/* Settings are read in the order of their table, so a row may rely on those above it. */
extern const struct setting server_settings[], endpoint_settings[], alert_settings[];

/* Both take NULL for a section that the file does not have. */
void section_check_names(struct loading *loading, const struct section *section);
void section_read(struct loading *loading, const struct setting *settings,
                  const struct section *section);
#endif
