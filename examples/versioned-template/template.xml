<?xml version="1.0" encoding="UTF-8" standalone="yes"?>
<template encoding-version="1.3">
  <description>Makes tickets and files them by priority.</description>
  <groupId>00000000-0000-1000-0000-000000000000</groupId>
  <name>tickets</name>
  <snippet>
    <processGroups>
      <id>00000000-0000-1000-0000-000000000001</id>
      <parentGroupId>00000000-0000-1000-0000-000000000000</parentGroupId>
      <position><x>0.0</x><y>0.0</y></position>
      <contents>
        <connections>
          <id>00000000-0000-1000-0000-000000000020</id>
          <parentGroupId>00000000-0000-1000-0000-000000000001</parentGroupId>
          <backPressureDataSizeThreshold>1 GB</backPressureDataSizeThreshold>
          <backPressureObjectThreshold>5</backPressureObjectThreshold>
          <destination><groupId>00000000-0000-1000-0000-000000000001</groupId><id>00000000-0000-1000-0000-000000000003</id><type>PROCESSOR</type></destination>
          <selectedRelationships>success</selectedRelationships>
          <source><groupId>00000000-0000-1000-0000-000000000001</groupId><id>00000000-0000-1000-0000-000000000002</id><type>PROCESSOR</type></source>
        </connections>
        <connections>
          <id>00000000-0000-1000-0000-000000000021</id>
          <parentGroupId>00000000-0000-1000-0000-000000000001</parentGroupId>
          <backPressureDataSizeThreshold>1 GB</backPressureDataSizeThreshold>
          <backPressureObjectThreshold>10</backPressureObjectThreshold>
          <destination><groupId>00000000-0000-1000-0000-000000000001</groupId><id>00000000-0000-1000-0000-000000000004</id><type>PROCESSOR</type></destination>
          <selectedRelationships>success</selectedRelationships>
          <source><groupId>00000000-0000-1000-0000-000000000001</groupId><id>00000000-0000-1000-0000-000000000003</id><type>PROCESSOR</type></source>
        </connections>
        <connections>
          <id>00000000-0000-1000-0000-000000000022</id>
          <parentGroupId>00000000-0000-1000-0000-000000000001</parentGroupId>
          <backPressureDataSizeThreshold>1 GB</backPressureDataSizeThreshold>
          <backPressureObjectThreshold>10000</backPressureObjectThreshold>
          <destination><groupId>00000000-0000-1000-0000-000000000001</groupId><id>00000000-0000-1000-0000-000000000005</id><type>PROCESSOR</type></destination>
          <selectedRelationships>matched</selectedRelationships>
          <source><groupId>00000000-0000-1000-0000-000000000001</groupId><id>00000000-0000-1000-0000-000000000004</id><type>PROCESSOR</type></source>
        </connections>
        <connections>
          <id>00000000-0000-1000-0000-000000000023</id>
          <parentGroupId>00000000-0000-1000-0000-000000000001</parentGroupId>
          <backPressureDataSizeThreshold>1 GB</backPressureDataSizeThreshold>
          <backPressureObjectThreshold>10000</backPressureObjectThreshold>
          <destination><groupId>00000000-0000-1000-0000-000000000001</groupId><id>00000000-0000-1000-0000-000000000006</id><type>PROCESSOR</type></destination>
          <selectedRelationships>urgent</selectedRelationships>
          <source><groupId>00000000-0000-1000-0000-000000000001</groupId><id>00000000-0000-1000-0000-000000000005</id><type>PROCESSOR</type></source>
        </connections>
        <connections>
          <id>00000000-0000-1000-0000-000000000024</id>
          <parentGroupId>00000000-0000-1000-0000-000000000001</parentGroupId>
          <backPressureDataSizeThreshold>1 GB</backPressureDataSizeThreshold>
          <backPressureObjectThreshold>10000</backPressureObjectThreshold>
          <destination><groupId>00000000-0000-1000-0000-000000000001</groupId><id>00000000-0000-1000-0000-000000000007</id><type>PROCESSOR</type></destination>
          <selectedRelationships>unmatched</selectedRelationships>
          <source><groupId>00000000-0000-1000-0000-000000000001</groupId><id>00000000-0000-1000-0000-000000000005</id><type>PROCESSOR</type></source>
        </connections>
        <connections>
          <id>00000000-0000-1000-0000-000000000025</id>
          <parentGroupId>00000000-0000-1000-0000-000000000001</parentGroupId>
          <backPressureDataSizeThreshold>1 GB</backPressureDataSizeThreshold>
          <backPressureObjectThreshold>10000</backPressureObjectThreshold>
          <destination><groupId>00000000-0000-1000-0000-000000000001</groupId><id>00000000-0000-1000-0000-000000000009</id><type>FUNNEL</type></destination>
          <selectedRelationships>success</selectedRelationships>
          <source><groupId>00000000-0000-1000-0000-000000000001</groupId><id>00000000-0000-1000-0000-000000000006</id><type>PROCESSOR</type></source>
        </connections>
        <connections>
          <id>00000000-0000-1000-0000-000000000026</id>
          <parentGroupId>00000000-0000-1000-0000-000000000001</parentGroupId>
          <backPressureDataSizeThreshold>1 GB</backPressureDataSizeThreshold>
          <backPressureObjectThreshold>10000</backPressureObjectThreshold>
          <destination><groupId>00000000-0000-1000-0000-000000000001</groupId><id>00000000-0000-1000-0000-000000000009</id><type>FUNNEL</type></destination>
          <selectedRelationships>success</selectedRelationships>
          <source><groupId>00000000-0000-1000-0000-000000000001</groupId><id>00000000-0000-1000-0000-000000000007</id><type>PROCESSOR</type></source>
        </connections>
        <connections>
          <id>00000000-0000-1000-0000-000000000027</id>
          <parentGroupId>00000000-0000-1000-0000-000000000001</parentGroupId>
          <backPressureDataSizeThreshold>1 GB</backPressureDataSizeThreshold>
          <backPressureObjectThreshold>10000</backPressureObjectThreshold>
          <destination><groupId>00000000-0000-1000-0000-000000000001</groupId><id>00000000-0000-1000-0000-000000000008</id><type>PROCESSOR</type></destination>
          <source><groupId>00000000-0000-1000-0000-000000000001</groupId><id>00000000-0000-1000-0000-000000000009</id><type>FUNNEL</type></source>
        </connections>
        <funnels>
          <id>00000000-0000-1000-0000-000000000009</id>
          <parentGroupId>00000000-0000-1000-0000-000000000001</parentGroupId>
          <position><x>450.0</x><y>1000.0</y></position>
        </funnels>
        <processors>
          <id>00000000-0000-1000-0000-000000000002</id>
          <parentGroupId>00000000-0000-1000-0000-000000000001</parentGroupId>
          <position><x>300.0</x><y>0.0</y></position>
          <config>
            <concurrentlySchedulableTaskCount>1</concurrentlySchedulableTaskCount>
            <properties>
              <entry><key>generate-ff-custom-text</key><value>ticket priority=${nextInt():mod(3)}</value></entry>
            </properties>
            <schedulingPeriod>100 ms</schedulingPeriod>
            <schedulingStrategy>TIMER_DRIVEN</schedulingStrategy>
          </config>
          <name>generate</name>
          <relationships><autoTerminate>false</autoTerminate><name>success</name></relationships>
          <state>RUNNING</state>
          <type>org.apache.nifi.processors.standard.GenerateFlowFile</type>
        </processors>
        <processors>
          <id>00000000-0000-1000-0000-000000000003</id>
          <parentGroupId>00000000-0000-1000-0000-000000000001</parentGroupId>
          <position><x>300.0</x><y>200.0</y></position>
          <config>
            <concurrentlySchedulableTaskCount>1</concurrentlySchedulableTaskCount>
            <properties>
              <entry><key>filename</key><value>ticket-${uuid}.txt</value></entry>
            </properties>
            <schedulingPeriod>0 sec</schedulingPeriod>
            <schedulingStrategy>TIMER_DRIVEN</schedulingStrategy>
          </config>
          <name>rename</name>
          <relationships><autoTerminate>false</autoTerminate><name>success</name></relationships>
          <state>RUNNING</state>
          <type>org.apache.nifi.processors.attributes.UpdateAttribute</type>
        </processors>
        <processors>
          <id>00000000-0000-1000-0000-000000000004</id>
          <parentGroupId>00000000-0000-1000-0000-000000000001</parentGroupId>
          <position><x>300.0</x><y>400.0</y></position>
          <config>
            <concurrentlySchedulableTaskCount>1</concurrentlySchedulableTaskCount>
            <properties>
              <entry><key>priority</key><value>priority=(\d)</value></entry>
            </properties>
            <schedulingPeriod>0 sec</schedulingPeriod>
            <schedulingStrategy>TIMER_DRIVEN</schedulingStrategy>
          </config>
          <name>extract</name>
          <relationships><autoTerminate>false</autoTerminate><name>matched</name></relationships>
          <relationships><autoTerminate>true</autoTerminate><name>unmatched</name></relationships>
          <state>RUNNING</state>
          <type>org.apache.nifi.processors.standard.ExtractText</type>
        </processors>
        <processors>
          <id>00000000-0000-1000-0000-000000000005</id>
          <parentGroupId>00000000-0000-1000-0000-000000000001</parentGroupId>
          <position><x>300.0</x><y>600.0</y></position>
          <config>
            <concurrentlySchedulableTaskCount>1</concurrentlySchedulableTaskCount>
            <properties>
              <entry><key>urgent</key><value>${priority:equals('0')}</value></entry>
            </properties>
            <schedulingPeriod>0 sec</schedulingPeriod>
            <schedulingStrategy>TIMER_DRIVEN</schedulingStrategy>
          </config>
          <name>route</name>
          <relationships><autoTerminate>false</autoTerminate><name>unmatched</name></relationships>
          <relationships><autoTerminate>false</autoTerminate><name>urgent</name></relationships>
          <state>RUNNING</state>
          <type>org.apache.nifi.processors.standard.RouteOnAttribute</type>
        </processors>
        <processors>
          <id>00000000-0000-1000-0000-000000000006</id>
          <parentGroupId>00000000-0000-1000-0000-000000000001</parentGroupId>
          <position><x>50.0</x><y>800.0</y></position>
          <config>
            <concurrentlySchedulableTaskCount>1</concurrentlySchedulableTaskCount>
            <properties>
              <entry><key>Directory</key><value>${folder}/urgent</value></entry>
              <entry><key>Create Missing Directories</key><value>true</value></entry>
              <entry><key>Permissions</key><value>rw-r-----</value></entry>
            </properties>
            <schedulingPeriod>0 sec</schedulingPeriod>
            <schedulingStrategy>TIMER_DRIVEN</schedulingStrategy>
          </config>
          <name>write_urgent</name>
          <relationships><autoTerminate>true</autoTerminate><name>failure</name></relationships>
          <relationships><autoTerminate>false</autoTerminate><name>success</name></relationships>
          <state>RUNNING</state>
          <type>org.apache.nifi.processors.standard.PutFile</type>
        </processors>
        <processors>
          <id>00000000-0000-1000-0000-000000000007</id>
          <parentGroupId>00000000-0000-1000-0000-000000000001</parentGroupId>
          <position><x>550.0</x><y>800.0</y></position>
          <config>
            <concurrentlySchedulableTaskCount>1</concurrentlySchedulableTaskCount>
            <properties>
              <entry><key>Directory</key><value>${folder}/other</value></entry>
              <entry><key>Create Missing Directories</key><value>true</value></entry>
              <entry><key>Permissions</key><value>rw-r-----</value></entry>
            </properties>
            <schedulingPeriod>0 sec</schedulingPeriod>
            <schedulingStrategy>TIMER_DRIVEN</schedulingStrategy>
          </config>
          <name>write_other</name>
          <relationships><autoTerminate>true</autoTerminate><name>failure</name></relationships>
          <relationships><autoTerminate>false</autoTerminate><name>success</name></relationships>
          <state>RUNNING</state>
          <type>org.apache.nifi.processors.standard.PutFile</type>
        </processors>
        <processors>
          <id>00000000-0000-1000-0000-000000000008</id>
          <parentGroupId>00000000-0000-1000-0000-000000000001</parentGroupId>
          <position><x>300.0</x><y>1150.0</y></position>
          <config>
            <concurrentlySchedulableTaskCount>1</concurrentlySchedulableTaskCount>
            <properties>
              <entry><key>Log Level</key><value>debug</value></entry>
            </properties>
            <schedulingPeriod>0 sec</schedulingPeriod>
            <schedulingStrategy>TIMER_DRIVEN</schedulingStrategy>
          </config>
          <name>log</name>
          <relationships><autoTerminate>true</autoTerminate><name>success</name></relationships>
          <state>RUNNING</state>
          <type>org.apache.nifi.processors.standard.LogAttribute</type>
        </processors>
      </contents>
      <name>tickets</name>
      <variables>
        <entry><key>folder</key><value>out</value></entry>
      </variables>
    </processGroups>
  </snippet>
</template>
