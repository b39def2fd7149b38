/* Tells from the environment how this process was started, and loads the MPI that goes with that.
 */
#include "cluster/transport.h"

#include "base/common.h"
#include "base/files.h"
#include "base/libraries.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define OPEN_MPI "openmpi"
#define MPICH "mpich"
#define ALONE "; or set WARPMILL_MPI=off if each task is to run a job of its own"

static wm_status open_plugin(const char *mpi, const int *communicator, wm__link *link) {
    char path[PATH_MAX];
    const char *self;
    wm__mpi_opener *opener;
    WM__TRY(wm__own_library(&self));
    WM__TRY(wm__format_path(path, "%.*slibwarpmill-%s.so", (int)(wm__base_name(self) - self), self,
                            mpi));
    if (access(path, F_OK) != 0)
        return wm__fail(WM_EIO,
                        "this build has no support for %s; install lib%s-dev and build again", mpi,
                        mpi);
    // MPI's own plug-ins look for its names in the global scope. It cannot be unloaded.
    void *plugin = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
    if (!plugin || !(*(void **)&opener = dlsym(plugin, "wm__open_mpi")))
        return wm__fail(WM_EIO, "cannot load %s (%s); install it on every node", mpi, dlerror());
    return opener(wm__describe, communicator, link);
}

static unsigned long number_in(const char *variable) {
    const char *value = getenv(variable);
    return value ? strtoul(value, NULL, 10) : 0;
}

// mpirun's own variables come first, since it may start its ranks through srun. NULL if the
// launcher serves no MPI.
static const char *usual_mpi(unsigned long *tasks) {
    if ((*tasks = number_in("OMPI_COMM_WORLD_SIZE")))
        return OPEN_MPI;
    if ((*tasks = number_in("PMI_SIZE")))
        return MPICH;
    // A batch script has SLURM_NTASKS too, but is one process.
    *tasks = number_in("SLURM_STEP_NUM_TASKS");
    return getenv("PMIX_RANK") ? OPEN_MPI : NULL;
}

wm_status wm__join_launch(wm__link *link) {
    unsigned long tasks;
    const char *mpi = usual_mpi(&tasks), *chosen = wm__variable("WARPMILL_MPI");
    *link = (wm__link){0};
    if (chosen) {
        if (strcmp(chosen, "off") == 0)
            return WM_OK;
        if (strcmp(chosen, OPEN_MPI) != 0 && strcmp(chosen, MPICH) != 0)
            return wm__fail(WM_EARGUMENT,
                            "WARPMILL_MPI takes " OPEN_MPI ", " MPICH " or off, not %s", chosen);
        mpi = chosen;
    }
    if (tasks == 1 || (!tasks && !mpi))
        return WM_OK;
    wm_status status =
        mpi ? open_plugin(mpi, NULL, link)
            : wm__fail(WM_EIO, "srun gave them no MPI; add --mpi=pmix or --mpi=pmi2");
    if (status == WM_OK && link->rank_info.ranks < tasks) {
        status = wm__fail(WM_EIO, "%s sees only %u of them; start them with its own mpirun", mpi,
                          link->rank_info.ranks);
        link->transport->close(link->handle);
        *link = (wm__link){0};
    }
    return status == WM_OK ? WM_OK
                           : wm__fail(status,
                                      "%lu tasks were started, and each would run the whole "
                                      "job: %s" ALONE,
                                      tasks, wm_last_error());
}

wm_status wm__join_communicator(int communicator, wm__link *link) {
    if (!dlsym(RTLD_DEFAULT, "MPI_Initialized"))
        return wm__fail(WM_EARGUMENT,
                        "this program has not loaded MPI; link it with Open MPI or MPICH");
    return open_plugin(dlsym(RTLD_DEFAULT, "ompi_mpi_comm_world") ? OPEN_MPI : MPICH, &communicator,
                       link);
}
