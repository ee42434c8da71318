# SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR BSD-3-Clause)
#
# After a change here, run tools/testing/netlink.sh, which writes the C files.

name: shca
protocol: genetlink-legacy
version: 1
uapi-header: rdma/shca_netlink.h
c-family-name: shca-nl-family
c-version-name: shca-nl-version
kernel-policy: global

doc: |
  Controls the software RDMA adapters of shca. shcactl is built on this family, and the keys of
  its JSON are the names of the attributes, with underscores for hyphens.

  Anyone may use the dumps, clear reasons and run a check. The other operations need CAP_NET_ADMIN,
  and a socket in the adapter's network namespace or in the initial one. The operations on nodes,
  cables and the time scale, even the dumps, need a socket in the initial network namespace.

definitions:
  -
    name: fault-kind
    type: enum
    name-prefix: shca-fault-
    entries: [ command, request, receive, drop, delay, duplicate, reorder, corrupt, rnr,
               cq-overrun, srq-error, port-down, fatal, cm-reject, cm-timeout ]
  -
    name: num-fault-kinds
    type: const
    value: 15
  -
    name: ppm
    type: const
    value: 1000000
  -
    name: max-adapters
    type: const
    value: 4096
  -
    name: max-nodes
    type: const
    value: 65536
  -
    name: max-node-ports
    type: const
    value: 254
  -
    name: check-option
    type: flags
    name-prefix: shca-check-
    entries: [ no-poison, late-writes ]

attribute-sets:
  -
    name: shca
    name-prefix: shca-a-
    enum-name: shca-nl-attribute
    attr-cnt-name: shca-num-attributes
    attributes:
      -
        name: pad
        type: pad
      -
        name: device
        type: string
        doc: |
          The name that the adapter was given when it was added. A request may also use ib-
          device's value.
      -
        name: ib-device
        type: string
        doc: The name that the RDMA core has for the adapter now.
      -
        name: guid
        type: u64
        doc: The node GUID.
      -
        name: delay-us
        type: u64
        doc: A delay in microseconds.
      -
        name: failures
        type: u64
        doc: How many reasons with the severity failure the adapter has reported.
      -
        name: port
        type: u64
        doc: The number of a port, from 1.
      -
        name: state
        type: string
        doc: The state of the port, or FAILED if its adapter has failed.
      -
        name: lid
        type: u64
        doc: The LID of the port.
      -
        name: sm-lid
        type: u64
        doc: The LID of the subnet manager, or 0 while none has run.
      -
        name: sequence
        type: u64
        doc: The number of a reason or of a captured packet, from 1.
      -
        name: time-ns
        type: u64
        doc: When it happened, by CLOCK_REALTIME.
      -
        name: process
        type: string
        doc: The name of the process that a reason belongs to. Absent for the kernel.
      -
        name: pid
        type: u64
        doc: The id of that process. Absent if the reader is in a PID namespace.
      -
        name: user
        type: u64
        doc: The user id of that process.
      -
        name: object
        type: string
        doc: The type of the object that a reason is about.
      -
        name: number
        type: u64
        doc: The number of that object, or of the QP, CQ or SRQ that a rule applies to.
      -
        name: syndrome
        type: u64
        doc: The syndrome of a reason.
      -
        name: reason
        type: string
        doc: The name of that syndrome.
      -
        name: sentence
        type: string
        doc: What happened, with the values involved.
      -
        name: rule
        type: u64
        doc: The number of a fault rule, from 1.
      -
        name: kind
        type: u64
        doc: What a rule does, as a fault-kind.
      -
        name: command
        type: string
        doc: The command or verb that a rule fails, such as CREATE_QP or reg_mr.
      -
        name: opcode
        type: u64
        doc: The opcode of the send WQEs that a rule fails.
      -
        name: status
        type: u64
        doc: The status that a rule gives a command, or the syndrome that it gives an error CQE.
      -
        name: nth
        type: u64
        doc: The rule fires only for the matching event that has this number, or up to last-nth.
      -
        name: share-ppm
        type: u64
        doc: The rule fires for this many in a million of the matching events.
      -
        name: seed
        type: u64
        doc: Chooses which events those are.
      -
        name: seen
        type: u64
        doc: How many events have matched the rule.
      -
        name: hits
        type: u64
        doc: How often the rule has fired.
      -
        name: packet
        type: binary
        doc: An InfiniBand packet, from its LRH to its ICRC.
      -
        name: ip-packet
        type: binary
        doc: A RoCE v2 packet, from its IP header to its ICRC.
      -
        name: netdev
        type: string
        doc: The network interface of a RoCE port. Such a port has no LIDs.
      -
        name: count
        type: u64
        doc: How often a reason has occurred, up to time-ns.
      -
        name: lost
        type: u64
        doc: How many earlier reasons of the same user are no longer kept.
      -
        name: ethernet-frame
        type: binary
        doc: A RoCE v1 packet, from its Ethernet header to its ICRC, without a VLAN tag.
      -
        name: severity
        type: string
        doc: How serious a reason is.
      -
        name: options
        type: u64
        doc: How a check treats its programs, as check-option flags.
      -
        name: contexts
        type: u64
        doc: How many contexts the processes of a check have opened.
      -
        name: operation
        type: string
        doc: The opcode of the work request that a finding is about.
      -
        name: address
        type: u64
        doc: The address of the memory that a finding is about.
      -
        name: length
        type: u64
        doc: The length of that memory in bytes.
      -
        name: file
        type: string
        doc: The program or library that has posted the work request.
      -
        name: offset
        type: u64
        doc: The offset in that file of the instruction after the one that posted.
      -
        name: first-sequence
        type: u64
        doc: The sequence number that a reason had when it first occurred. It never changes.
      -
        name: cause
        type: u64
        doc: The first-sequence of the reason that has caused this one. Absent for a cause.
      -
        name: flushed
        type: u64
        doc: How many work requests were flushed because of a failure. Absent if none was.
      -
        name: last-nth
        type: u64
        doc: The rule fires for the matching events from nth to this one.
      -
        name: after
        type: u64
        doc: The rule lets this many matching events pass before it fires.
      -
        name: executed
        type: u64
        doc: 1 if the request that a rule fails takes effect first.
      -
        name: check
        type: u64
        doc: The number of the check that a rule belongs to.
      -
        name: model
        type: string
        doc: The card that an adapter imitates, which is cx5, cx6, cx7 or cx8.
      -
        name: numa-node
        type: u64
        doc: The NUMA node of an adapter's PCI function.
      -
        name: node-type
        type: string
        doc: The type of a node, which is adapter, switch or router.
      -
        name: ports
        type: u64
        doc: How many ports a node has, not counting port 0 of a switch.
      -
        name: description
        type: string
        doc: The NodeDescription, of up to 64 bytes.
      -
        name: system-guid
        type: u64
        doc: The system image GUID.
      -
        name: vendor-id
        type: u64
        doc: The VendorID of NodeInfo.
      -
        name: device-id
        type: u64
        doc: The DeviceID of NodeInfo.
      -
        name: enhanced-port0
        type: u64
        doc: 1 if a switch reports an enhanced port 0.
      -
        name: label
        type: u64
        doc: Any number. The module only stores it, so that a program can find its own nodes again.
      -
        name: port-guid
        type: u64
        doc: The port GUID.
      -
        name: lmc
        type: u64
        doc: The LMC of the port.
      -
        name: peer-guid
        type: u64
        doc: The node GUID at the other end of a cable.
      -
        name: peer-port
        type: u64
        doc: The port number at the other end of a cable.
      -
        name: width
        type: u64
        doc: How many lanes of a cable work, which is 1, 2, 4, 8 or 12.
      -
        name: speed
        type: string
        doc: |
          The highest speed at which a cable or a node works, which is SDR, DDR, QDR, FDR10, FDR,
          EDR, HDR, NDR or XDR.
      -
        name: supported-width
        type: u64
        doc: The highest width that the ports of a cable support.
      -
        name: supported-speed
        type: string
        doc: The highest speed that the ports of a cable support.
      -
        name: active-width
        type: u64
        doc: The width at which the link has trained last.
      -
        name: active-speed
        type: string
        doc: The speed at which the link has trained last.
      -
        name: paced
        type: u64
        doc: 1 if a cable carries no more than the data rate of its link.
      -
        name: rate-bps
        type: u64
        doc: A lower data rate for a paced cable, in bits per second, or 0 for none.
      -
        name: latency-ns
        type: u64
        doc: How long a packet takes to cross a cable.
      -
        name: bits-per-error
        type: u64
        doc: The inverse of a cable's bit error rate, or 0 for no errors.
      -
        name: flap-ms
        type: u64
        doc: The interval at which a cable's link goes down for a moment, or 0 for never.
      -
        name: pulled
        type: u64
        doc: 1 if a cable keeps its link down.
      -
        name: xmit-bytes
        type: u64
        doc: How many bytes the port has sent since its counters were cleared.
      -
        name: xmit-wait
        type: u64
        doc: The PortXmitWait of the port.
      -
        name: errors
        type: u64
        doc: The sum of the port's error counters in PortCounters.
      -
        name: scale
        type: u64
        doc: The rates of paced cables are divided by this, and latencies are multiplied by it.
      -
        name: no-ipoib
        type: u64
        doc: If not 0, IPoIB creates no interfaces for the adapter, which saves most of its memory.

operations:
  name-prefix: shca-nl-
  enum-name: shca-nl-command
  list:
    -
      name: get-ports
      doc: Lists each port of each adapter.
      attribute-set: shca
      dump:
        reply:
          attributes: [ device, port, state, lid, sm-lid, netdev, guid, delay-us, failures,
                        ib-device, model ]
    -
      name: get-reasons
      doc: Lists the reasons after a sequence number that the caller may see.
      attribute-set: shca
      dump:
        request:
          attributes: [ sequence ]
        reply:
          attributes: [ sequence, time-ns, count, lost, process, user, pid, device, object,
                        number, syndrome, reason, severity, sentence, first-sequence, cause,
                        flushed ]
    -
      name: get-rules
      doc: |
        Lists the fault rules. A socket that has a check gets the rules of that check. Only the
        administrator of the initial network namespace gets the rules of other sockets' checks.
      attribute-set: shca
      dump:
        reply:
          attributes: [ rule, kind, device, port, number, command, opcode, status, delay-us, nth,
                        share-ppm, seed, seen, hits, last-nth, after, executed, check ]
    -
      name: add-device
      doc: |
        Adds an adapter. With a guid, the adapter takes over that node, which add-node has made, and
        has the node's model and ports. Otherwise it gets a new node at the default switch.
      attribute-set: shca
      flags: [ admin-perm ]
      do:
        request:
          attributes: [ guid, model, ports, description, numa-node, no-ipoib ]
        reply:
          attributes: [ device ]
    -
      name: del-device
      doc: Removes an adapter, with its node and its cables.
      attribute-set: shca
      flags: [ admin-perm ]
      do:
        request:
          attributes: [ device ]
    -
      name: set-delay
      doc: |
        Delays every work request that programs post on an adapter. A request with neither a device
        nor a delay removes the delays of all adapters.
      attribute-set: shca
      flags: [ admin-perm ]
      do:
        request:
          attributes: [ device, delay-us ]
    -
      name: add-rule
      doc: Adds a fault rule. Which attributes it takes depends on its kind.
      attribute-set: shca
      flags: [ admin-perm ]
      do:
        request:
          attributes: [ kind, device, port, number, command, opcode, status, delay-us, nth,
                        share-ppm, seed, last-nth, after, executed ]
        reply:
          attributes: [ rule, kind, device, port, number, command, opcode, status, delay-us, nth,
                        share-ppm, seed, seen, hits, last-nth, after, executed ]
    -
      name: del-rule
      doc: Removes one fault rule, or all rules if the request names none.
      attribute-set: shca
      flags: [ admin-perm ]
      do:
        request:
          attributes: [ rule ]
    -
      name: capture
      doc: |
        Sends each packet to this socket as a message of this type, until the socket is closed.
        The error ENOBUFS on the socket means that packets were lost.
      attribute-set: shca
      flags: [ admin-perm ]
      do:
        reply:
          attributes: [ sequence, time-ns, packet, ip-packet, ethernet-frame ]
    -
      name: start-check
      doc: |
        Checks the contexts that the calling process and its descendants open from now on, until
        the socket is closed. A socket can have one check.
      attribute-set: shca
      do:
        request:
          attributes: [ seed, options ]
    -
      name: get-check
      doc: Describes the check of this socket.
      attribute-set: shca
      do:
        reply:
          attributes: [ seed, options, contexts ]
    -
      name: get-findings
      doc: |
        Lists the findings, notes and failures of this socket's check after a sequence number. lost
        counts further reasons with the same syndrome that were not kept.
      attribute-set: shca
      dump:
        request:
          attributes: [ sequence ]
        reply:
          attributes: [ sequence, time-ns, count, lost, process, pid, device, object, number,
                        syndrome, reason, severity, sentence, operation, address, length, file,
                        offset ]
    -
      name: clear-reasons
      doc: Removes all the reasons that get-reasons would list for the caller.
      attribute-set: shca
      do:
        request:
          attributes: []
    -
      name: add-check-rule
      doc: Adds a fault rule that matches only the events of this socket's check, until it ends.
      attribute-set: shca
      do:
        request:
          attributes: [ kind, device, port, number, command, opcode, status, delay-us, nth,
                        share-ppm, seed, last-nth, after, executed ]
        reply:
          attributes: [ rule, kind, device, port, number, command, opcode, status, delay-us, nth,
                        share-ppm, seed, seen, hits, last-nth, after, executed, check ]
    -
      name: get-commands
      doc: Lists the verbs, in lower case, and the commands that a fault rule can name.
      attribute-set: shca
      dump:
        reply:
          attributes: [ command ]
    -
      name: get-nodes
      doc: Lists the nodes of the InfiniBand fabric. A node has a device if an adapter runs on it.
      attribute-set: shca
      dump:
        reply:
          attributes: [ guid, node-type, ports, description, system-guid, label, lid, speed, device,
                        model, numa-node ]
    -
      name: add-node
      doc: |
        Adds a node without cables. A node of the type adapter or router answers MADs and carries no
        other traffic, until add-device starts an adapter on it.
      attribute-set: shca
      flags: [ admin-perm ]
      do:
        request:
          attributes: [ node-type, ports, guid, system-guid, description, model, speed, vendor-id,
                        device-id, enhanced-port0, label ]
        reply:
          attributes: [ guid ]
    -
      name: del-node
      doc: Removes a node, with its cables and its adapter.
      attribute-set: shca
      flags: [ admin-perm ]
      do:
        request:
          attributes: [ guid ]
    -
      name: set-port
      doc: Sets the addresses of a port that has no cable yet. A switch has them on port 0.
      attribute-set: shca
      flags: [ admin-perm ]
      do:
        request:
          attributes: [ guid, port, port-guid, lid, lmc ]
    -
      name: get-cables
      doc: Lists each end of each cable.
      attribute-set: shca
      dump:
        reply:
          attributes: [ guid, port, port-guid, lid, state, peer-guid, peer-port, width, speed,
                        supported-width, supported-speed, active-width, active-speed, paced,
                        rate-bps, latency-ns, bits-per-error, flap-ms, pulled, xmit-bytes,
                        xmit-wait, errors, scale ]
    -
      name: add-cable
      doc: |
        Connects two free ports. They support the cable's width, by default 4, and its speed, by
        default that of the slower adapter's model.
      attribute-set: shca
      flags: [ admin-perm ]
      do:
        request:
          attributes: [ guid, port, peer-guid, peer-port, width, speed ]
    -
      name: set-cable
      doc: |
        Changes the cable of a port. What the request leaves out stays as it is. With another width
        or speed, the link goes down and trains again.
      attribute-set: shca
      flags: [ admin-perm ]
      do:
        request:
          attributes: [ guid, port, width, speed, paced, rate-bps, latency-ns, bits-per-error,
                        flap-ms, pulled ]
    -
      name: del-cable
      doc: Removes the cable of a port.
      attribute-set: shca
      flags: [ admin-perm ]
      do:
        request:
          attributes: [ guid, port ]
    -
      name: set-scale
      doc: Slows all cables down by a common factor.
      attribute-set: shca
      flags: [ admin-perm ]
      do:
        request:
          attributes: [ scale ]
