/* The parts of the HTML report. A figure adds nothing if the check has nothing to draw. */
#pragma once

#include "html_index.h"

void html_summary(struct buffer *out, const struct index *index);
void html_item_checks(struct buffer *out, const struct indexed_item *item);
void html_exchanges(struct buffer *out, const struct indexed_check *check);

void html_race_figure(struct buffer *out, const struct indexed_check *check);
void html_storm_figure(struct buffer *out, const struct indexed_check *check);
void html_gaps_figure(struct buffer *out, const struct indexed_check *check);
void html_history_figure(struct buffer *out, const struct indexed_check *check);
void html_lifecycle_figure(struct buffer *out, const struct indexed_check *check);
void html_story_figure(struct buffer *out, const struct indexed_check *check);

/* The class that colours an exchange by its response. */
const char *html_status_tone(const json_t *exchange);
const char *html_tone_of_status(double status);
/* Its title, or else its id. */
const char *html_check_name(struct arena *arena, const json_t *check);
