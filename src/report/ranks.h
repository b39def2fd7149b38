/* The page's tables of steps, ranks and traffic. */
#ifndef WM_REPORT_RANKS_H
#define WM_REPORT_RANKS_H

#include "report/facts.h"

void wm__put_steps(const wm__facts *facts, wm__buffer *page);
void wm__put_ranks(const wm__facts *facts, wm__buffer *page);
void wm__put_traffic(const wm__facts *facts, wm__buffer *page);

#endif
