<?xml version="1.0" encoding="UTF-8" standalone="no"?>
<flowController encoding-version="1.4">
  <parameterContexts>
    <parameterContext>
      <id>base</id><name>Base</name>
      <parameter><name>site</name><sensitive>false</sensitive><value>depot.example</value></parameter>
      <parameter><name>site key</name><sensitive>true</sensitive><value>enc{00ff}</value></parameter>
    </parameterContext>
    <parameterContext><id>prod</id><name>Production</name><inheritedParameterContextId>base</inheritedParameterContextId></parameterContext>
  </parameterContexts>
  <rootGroup>
    <id>top</id><name>NiFi Flow</name><parameterContextId>prod</parameterContextId>
    <variable name="path" value="stock"/>
    <processor>
      <id>ask</id><name>Ask</name><position x="8.0" y="16.0"/><class>org.apache.nifi.processors.standard.InvokeHTTP</class>
      <styles><style name="background-color">#aabbcc</style></styles>
      <bundle><version>1.19.1</version></bundle><scheduledState>STOPPED</scheduledState>
      <schedulingStrategy>CRON_DRIVEN</schedulingStrategy><schedulingPeriod>0 0 6 ? * 2-6 *</schedulingPeriod><yieldPeriod>5 sec</yieldPeriod>
      <property><name>Remote URL</name><value>https://#{site}/${path}</value></property>
      <property><name>Basic Authentication Username</name><value>depot</value></property>
      <property><name>Basic Authentication Password</name><value>#{site key}</value></property>
      <property><name>Proxy Host</name></property>
      <autoTerminatedRelationship>No Retry</autoTerminatedRelationship>
    </processor>
    <funnel><id>end</id><position x="8.0" y="300.0"/></funnel>
    <connection>
      <sourceId>ask</sourceId><destinationId>end</destinationId><relationship>Response</relationship>
      <maxWorkQueueSize>0</maxWorkQueueSize><flowFileExpiration>1 hour</flowFileExpiration>
    </connection>
    <template><name>An old template</name></template>
  </rootGroup>
  <reportingTasks><reportingTask><name>Disk watch</name></reportingTask></reportingTasks>
</flowController>
