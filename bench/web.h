// Data sets like those of a crawl: documents, URLs and a wide table.
#ifndef BENCH_WEB_H
#define BENCH_WEB_H

#include "datasets.h"

void write_web(const part_plan *plan, int file);
void write_mixed(const part_plan *plan, int file);
void write_urls(const part_plan *plan, int file);
void write_url_visits(const part_plan *plan, int file);
void write_wide_csv(const part_plan *plan, int file);

#endif
