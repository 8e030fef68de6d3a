# A flow in every spelling that the reader takes.
Name: 'hand written'

parameter_contexts:
    common: {inherits: base, parameters: {stage: test}}   # One name for a list
    base:

parameters:
    # Where it goes
    out:   /srv/out
    region:    # Supplied later
    size: {value: 010}

processors:

    # The source
    read:
        Routes:
            success:
            - pick   # First
            # Second
            - to: [ log, tidy ]
              back_pressure: &small {count: 10}
        Type: GetFile
        position: {y: 2.50, x: 1}
        properties: &files
            Input Directory: "in"   # Relative

    # Loose remark

    pick:
        type: QueryRecord
        state: running
        properties:
            queries:
                big: >   # Folded
                    select *
                    from FLOWFILE
# Commented out
        retry: {failure: {times: 3}}
        routes: {big: {to: log, back_pressure: *small}, failure: [drop]}

    log: {type: LogAttribute, properties: *files, routes: {}}   # Shared settings

funnels:
    join: {to: log, order: priority, position: [0, 0]}   # Flat
groups:
    tidy:
        inputs: {in: [out]}
        outputs:
            - out   # The way out
            - other
        routes:
            out: join   # Back
    bare:
        outputs: {out: , x: {}}
tests:
    # Untouched
    reads:
        input: {read: [a]}
        expect: {pick/big: 1}
