<?xml version="1.0" encoding="UTF-8" standalone="yes"?>
<template>
  <description>Sorts parcels by weight.</description>
  <name>Parcels</name>
  <snippet>
    <controllerServices>
      <id>reader</id><name>Parcel rows</name><state>DISABLED</state><type>org.apache.nifi.csv.CSVReader</type>
      <bundle><version>1.19.1</version></bundle>
      <properties>
        <entry><key>schema-access-strategy</key></entry>
        <entry><key>schema-name</key><value>${schema.name}</value></entry>
        <entry><key>Value Separator</key><value>;</value></entry>
        <entry><key>Skip Header Line</key><value>false</value></entry>
        <entry><key>csv-reader-csv-parser</key><value>commons-csv</value></entry>
      </properties>
    </controllerServices>
    <controllerServices>
      <id>writer</id><name>Parcel lines</name><type>org.apache.nifi.json.JsonRecordSetWriter</type>
      <properties><entry><key>output-grouping</key><value>output-oneline</value></entry></properties>
    </controllerServices>
    <connections>
      <source><id>take</id><groupId>top</groupId></source><destination><id>in</id><groupId>weigh</groupId></destination>
      <selectedRelationships>success</selectedRelationships><name>arrivals</name>
      <backPressureObjectThreshold>50</backPressureObjectThreshold><backPressureDataSizeThreshold>1 GB</backPressureDataSizeThreshold>
      <flowFileExpiration>0 sec</flowFileExpiration><prioritizers>org.apache.nifi.prioritizer.OldestFlowFileFirstPrioritizer</prioritizers>
      <bends><x>10.4</x><y>-0.2</y></bends>
    </connections>
    <connections>
      <source><id>out</id><groupId>weigh</groupId></source><destination><id>store</id><groupId>top</groupId></destination>
    </connections>
    <labels>
      <label>Heavy is over
20 kg.</label><position><x>400</x><y>0</y></position><width>150</width><height>40</height>
      <style><entry><key>background-color</key><value>#ffeeaa</value></entry></style>
    </labels>
    <processGroups>
      <id>weigh</id><name>Weigh</name><position><x>0</x><y>200</y></position>
      <variables><entry><key>limit</key><value>20</value></entry></variables>
      <contents>
        <inputPorts><id>in</id><name>all</name><position><x>0</x><y>0</y></position><state>STOPPED</state></inputPorts>
        <outputPorts><id>out</id><name>heavy</name><position><x>0</x><y>400</y></position></outputPorts>
        <processors>
          <id>query</id><name>Find heavy</name><type>org.apache.nifi.processors.standard.QueryRecord</type><position><x>0</x><y>200</y></position>
          <config>
            <properties>
              <entry><key>record-reader</key><value>reader</value></entry>
              <entry><key>record-writer</key><value>writer</value></entry>
              <entry><key>cache-schema</key><value>true</value></entry>
              <entry><key>heavy</key><value>SELECT id, kg / 2 AS half FROM FLOWFILE WHERE kg &gt; ${limit}</value></entry>
            </properties>
            <schedulingPeriod>0 sec</schedulingPeriod><penaltyDuration>30 sec</penaltyDuration><yieldDuration>1 sec</yieldDuration>
          </config>
          <relationships><name>failure</name><autoTerminate>true</autoTerminate></relationships>
          <relationships><name>original</name><autoTerminate>true</autoTerminate></relationships>
          <relationships><name>heavy</name><autoTerminate>false</autoTerminate></relationships>
        </processors>
        <connections><source><id>in</id></source><destination><id>query</id></destination></connections>
        <connections><source><id>query</id></source><destination><id>out</id></destination><selectedRelationships>heavy</selectedRelationships></connections>
      </contents>
    </processGroups>
    <processors>
      <id>store</id><name>Store</name><type>org.apache.nifi.processors.standard.PutFile</type><position><x>0</x><y>400</y></position><state>STOPPED</state>
      <config><properties><entry><key>Directory</key><value>out</value></entry><entry><key>Permissions</key></entry></properties></config>
      <relationships><name>success</name><autoTerminate>true</autoTerminate></relationships>
    </processors>
    <processors>
      <id>take</id><name>Take parcels</name><type>org.apache.nifi.processors.standard.GetFile</type><position><x>0</x><y>0</y></position>
      <config>
        <comments>From the scales.</comments>
        <properties>
          <entry><key>Input Directory</key><value>in</value></entry>
          <entry><key>File Filter</key><value>[^\.].*</value></entry>
          <entry><key>Batch Size</key><value>10</value></entry>
        </properties>
      </config>
    </processors>
  </snippet>
</template>
