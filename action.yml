# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
name: Set up shca
description: Install the software RDMA adapter shca, and bring up hosts between which rdma_cm works.

inputs:
  hosts:
    description: The number of hosts. With 0, the module is loaded and no host is made.
    default: '2'
  link:
    description: How the hosts are connected, ib or roce.
    default: ib
  params:
    description: Parameters of the module, separated by spaces.
    default: ''

runs:
  using: composite
  steps:
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/tools/packaging/action.sh" install'
    # With exec, the script's parent is the process that also starts the job's later steps.
    - shell: bash
      run: exec "$GITHUB_ACTION_PATH/tools/packaging/action.sh" start "$HOSTS" "$LINK" "$PARAMS"
      env:
        HOSTS: ${{ inputs.hosts }}
        LINK: ${{ inputs.link }}
        PARAMS: ${{ inputs.params }}
