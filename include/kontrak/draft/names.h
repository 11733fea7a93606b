/* What APIs commonly call things, as lists of folded words, the likeliest first. In a place, a dot leads into
 * a member, and 0 into the first item of a list. */
#pragma once

#define NAMES_OF_REQUEST_IDS "xrequestid requestid xcorrelationid correlationid xamznrequestid xmsrequestid"
#define NAMES_OF_TRACE_IDS "xtraceid traceid traceparent traceresponse xb3traceid"
#define NAMES_OF_PAGE_SIZES "limit pagesize perpage maxresults maxitems pagelimit size top take count"
/* The last part of a path such as /vendors/create. */
#define NAMES_OF_CREATING "create new add"

/* The next page, as a URL or as a cursor. */
#define PLACES_OF_NEXT_PAGES                                                                                 \
    "links.next.href links.next nextpageuri nextpageurl nexturl nexturi nextlink odatanextlink "             \
    "meta.nextpageurl meta.nexturl meta.links.next meta.next pagination.nexturl pagination.next "            \
    "paging.next.link paging.next nextpage next"

struct error_part {
    const char *key; /* under `errors` in a contract */
    const char *places;
};

enum { ERROR_PART_COUNT = 4 };
extern const struct error_part error_parts[ERROR_PART_COUNT];
