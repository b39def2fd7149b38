#include "storage/access.h"

#include "base/crypto.h"
#include "storage/remote/hdfs/hdfs.h"
#include "storage/remote/s3/aws.h"

void wm__access_free(wm__access *access) {
    wm__close_connections(access);
    wm__aws_free(access->aws);
    access->aws = NULL;
    wm__hdfs_free(access->hdfs);
    access->hdfs = NULL;
    wm__strings_free(&access->links);
    wm__buffer_wipe(&access->identities);
}
