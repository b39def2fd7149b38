#include "storage/remote/hdfs/hdfs.h"

#include "base/common.h"
#include "base/files.h"
#include "storage/remote/xml.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PROPERTY "/configuration/property"
#define SPACES " \t\r\n"

static wm_status add_trimmed(wm__strings *strings, char *text) {
    for (char *end = strchr(text += strspn(text, SPACES), '\0');
         end > text && strchr(SPACES, end[-1]);)
        *--end = '\0';
    return wm__add_string(strings, text);
}

static wm_status take_settings(const wm__strings *elements, wm__strings *settings) {
    char *name = NULL, *value = NULL;
    WM__EACH (const wm__element, each, elements->buffer) {
        name = strcmp(each->path, PROPERTY "/name") == 0 ? each->text : name;
        value = strcmp(each->path, PROPERTY "/value") == 0 ? each->text : value;
        if (strcmp(each->path, PROPERTY) != 0)
            continue;
        if (name && value) {
            WM__TRY(add_trimmed(settings, name));
            WM__TRY(add_trimmed(settings, value));
        }
        name = value = NULL;
    }
    return WM_OK;
}

wm_status wm__read_hadoop_settings(const char *path, wm__strings *settings) {
    wm__buffer xml = {0};
    wm__strings elements = {0};
    wm_status status = wm__read_file(path, &xml);
    if (status == WM_OK && (status = wm__flatten_xml(&xml, &elements)) == WM_EINPUT)
        status = wm__fail(WM_EIO, "%s, %s; mend it", path, wm_last_error());
    if (status == WM_OK && !wm__find_element(&elements, "/configuration"))
        status =
            wm__fail(WM_EIO, "%s has no <configuration>; name a file of Hadoop's settings", path);
    if (status == WM_OK)
        status = take_settings(&elements, settings);
    wm__buffer_free(&xml);
    wm__strings_free(&elements);
    return status;
}

static wm_status read_settings(const char *name, wm__strings *settings) {
    const char *folder = wm__variable("HADOOP_CONF_DIR");
    char path[PATH_MAX];
    WM__TRY(wm__format_path(path, "%s/%s", folder ? folder : "", name));
    if (!folder || access(path, F_OK) != 0)
        return WM_OK;
    const wm_status status = wm__read_hadoop_settings(path, settings);
    return status == WM_EIO ? wm__fail(status, "%s, or unset HADOOP_CONF_DIR", wm_last_error())
                            : status;
}

static wm_status create(wm__hdfs **hdfs) {
    if (!(*hdfs = calloc(1, sizeof **hdfs)))
        return wm__fail_memory();
    wm_status status = read_settings("core-site.xml", &(*hdfs)->settings);
    if (status == WM_OK)
        status = read_settings("hdfs-site.xml", &(*hdfs)->settings);
    if (status != WM_OK) {
        wm__hdfs_free(*hdfs);
        *hdfs = NULL;
    }
    return status;
}

wm_status wm__open_hdfs(wm__access *access, wm__hdfs **hdfs) {
    pthread_mutex_lock(&access->lock);
    wm_status status = access->hdfs ? WM_OK : create(&access->hdfs);
    *hdfs = access->hdfs;
    pthread_mutex_unlock(&access->lock);
    return status;
}

void wm__hdfs_free(wm__hdfs *hdfs) {
    if (hdfs)
        wm__strings_free(&hdfs->settings);
    free(hdfs);
}

// The last value counts. NULL if there is none.
__attribute__((format(printf, 2, 3))) static const char *setting(const wm__hdfs *hdfs,
                                                                 const char *format, ...) {
    char name[1024];
    va_list args;
    va_start(args, format);
    vsnprintf(name, sizeof name, format, args);
    va_end(args);
    char **strings = hdfs->settings.items;
    for (size_t end = WM__SIZE(hdfs->settings); end >= 2; end -= 2)
        if (strcmp(strings[end - 2], name) == 0)
            return *strings[end - 1] ? strings[end - 1] : NULL;
    return NULL;
}

const char *wm__default_file_system(const wm__hdfs *hdfs) {
    const char *name = setting(hdfs, "fs.defaultFS");
    return name ? name : setting(hdfs, "fs.default.name");
}

static int host_bytes(const char *authority) {
    const char *bracket = *authority == '[' ? strchr(authority, ']') : NULL;
    return (int)(bracket ? (size_t)(bracket + 1 - authority) : strcspn(authority, ":/"));
}

static bool has_same_host(const char *a, const char *b) {
    return b && host_bytes(a) == host_bytes(b) && strncasecmp(a, b, (size_t)host_bytes(a)) == 0;
}

// Of a name service, which may have several NameNodes.
static const char *find_service(const wm__hdfs *hdfs, const char *protocol, const char *service,
                                unsigned failovers) {
    const char *nodes = setting(hdfs, "dfs.ha.namenodes.%s", service), *node = nodes;
    if (!nodes)
        return setting(hdfs, "dfs.namenode.%s-address.%s", protocol, service);
    for (; failovers; failovers--)
        node = strchr(node, ',') ? strchr(node, ',') + 1 : nodes;
    node += strspn(node, SPACES);
    return setting(hdfs, "dfs.namenode.%s-address.%s.%.*s", protocol, service,
                   (int)strcspn(node, "," SPACES), node);
}

static wm_status append_origin(wm__buffer *origin, bool is_secure, const char *host,
                               const char *address) {
    const char *port = address + host_bytes(address);
    if (!wm__is_authority(address, strlen(address)) || !host_bytes(host))
        return wm__fail(WM_EIO,
                        "HADOOP_CONF_DIR gives WebHDFS the address \"%.300s\"; write it as "
                        "HOST:PORT, or use a webhdfs:// URL",
                        address);
    return wm__allocated(wm__appendf(origin, "%s://%.*s%s", is_secure ? "https" : "http",
                                     host_bytes(host), host,
                                     *port       ? port
                                     : is_secure ? ":9871"
                                                 : ":9870"));
}

wm_status wm__find_name_node(const wm__hdfs *hdfs, const wm__url *url, unsigned failovers,
                             wm__buffer *origin) {
    const bool is_rpc = strcmp(url->scheme, "hdfs") == 0;
    const char *policy = setting(hdfs, "dfs.http.policy"), *usual = wm__default_file_system(hdfs);
    const bool is_secure = is_rpc ? policy && strcasestr(policy, "HTTPS") : *url->scheme == 's';
    const char *protocol = is_secure ? "https" : "http";
    char name[sizeof url->authority];
    usual = usual && wm__starts_with(usual, "hdfs://") ? usual + 7 : "";
    snprintf(name, sizeof name, "%.*s", (int)strcspn(*url->authority ? url->authority : usual, "/"),
             *url->authority ? url->authority : usual);
    const char *address = find_service(hdfs, protocol, name, failovers);
    if (address || !is_rpc)
        return append_origin(origin, is_secure, address ? address : name, address ? address : name);
    address = setting(hdfs, "dfs.namenode.%s-address", protocol);
    // The settings of one cluster must not serve for another's files.
    if (address && (has_same_host(name, usual) || has_same_host(name, address)))
        return append_origin(origin, is_secure, has_same_host("0.0.0.0", address) ? name : address,
                             address);
    return wm__fail(WM_EARGUMENT,
                    "warpmill reaches HDFS through WebHDFS, and %s dfs.namenode.%s-address for "
                    "hdfs://%s; write webhdfs://%.*s:9870%s instead, with the NameNode's HTTP port",
                    wm__variable("HADOOP_CONF_DIR") ? "HADOOP_CONF_DIR has no"
                                                    : "HADOOP_CONF_DIR is not set to give the",
                    protocol, name, *name ? host_bytes(name) : INT_MAX, *name ? name : "NAMENODE",
                    url->path);
}
