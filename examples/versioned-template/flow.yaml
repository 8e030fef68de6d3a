# What `penstock import template.xml` writes, with a test added.
name: tickets
comment: Makes tickets and files them by priority.
groups:
  tickets:
    position: [0, 0]
    parameters: {folder: out}
    processors:
      generate:
        type: GenerateFlowFile
        position: [300, 0]
        schedule: 100 ms
        properties: {custom_text: "ticket priority=${nextInt():mod(3)}"}
        routes:
          success:
            to: rename
            back_pressure: {count: 5}
      rename:
        type: UpdateAttribute
        position: [300, 200]
        properties:
          attributes: {filename: "ticket-${uuid}.txt"}
        routes:
          success:
            to: extract
            back_pressure: {count: 10}
      extract:
        type: ExtractText
        position: [300, 400]
        properties:
          patterns: {priority: priority=(\d)}
        routes: {matched: route, unmatched: drop}
      route:
        type: RouteOnAttribute
        position: [300, 600]
        properties:
          conditions: {urgent: "${priority:equals('0')}"}
        routes: {unmatched: write_other, urgent: write_urgent}
      write_urgent:
        type: PutFile
        position: [50, 800]
        properties: {directory: "#{folder}/urgent", permissions: rw-r-----}
        routes: {success: funnel}
      log:
        type: LogAttribute
        position: [300, 1150]
        properties: {log_level: debug}
      write_other:
        type: PutFile
        position: [550, 800]
        properties: {directory: "#{folder}/other", permissions: rw-r-----}
        routes: {success: funnel}
    funnels:
      funnel: {position: [450, 1000], to: log}
tests:
  files tickets by priority:
    input:
      tickets.generate: ["ticket priority=0", "ticket priority=2"]
    expect:
      tickets.write_urgent/success: ["ticket priority=0"]
      tickets.write_other/success: ["ticket priority=2"]
      tickets.log/success: 2
