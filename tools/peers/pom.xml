<?xml version="1.0" encoding="UTF-8"?>
<!-- The Java programs that rowhook is tested against. Nothing is built: java.py has Maven copy them into one folder. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>rowhook</groupId>
  <artifactId>peers</artifactId>
  <version>1</version>
  <packaging>pom</packaging>

  <properties>
    <kafka.version>4.3.1</kafka.version>
    <debezium.version>3.7.1.Final</debezium.version>
    <apicurio.version>2.6.13.Final</apicurio.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.apache.kafka</groupId>
      <artifactId>kafka_2.13</artifactId>
      <version>${kafka.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.kafka</groupId>
      <artifactId>connect-runtime</artifactId>
      <version>${kafka.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.kafka</groupId>
      <artifactId>connect-json</artifactId>
      <version>${kafka.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.kafka</groupId>
      <artifactId>connect-transforms</artifactId>
      <version>${kafka.version}</version>
    </dependency>
    <dependency>
      <groupId>io.apicurio</groupId>
      <artifactId>apicurio-registry-utils-converter</artifactId>
      <version>${apicurio.version}</version>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
      <version>1.7.36</version>
    </dependency>
  </dependencies>

  <profiles>
    <profile>
      <id>sources</id>
      <dependencies>
        <dependency>
          <groupId>io.debezium</groupId>
          <artifactId>debezium-connector-postgres</artifactId>
          <version>${debezium.version}</version>
        </dependency>
        <dependency>
          <groupId>io.debezium</groupId>
          <artifactId>debezium-connector-mysql</artifactId>
          <version>${debezium.version}</version>
        </dependency>
        <dependency>
          <groupId>io.debezium</groupId>
          <artifactId>debezium-connector-mariadb</artifactId>
          <version>${debezium.version}</version>
        </dependency>
      </dependencies>
    </profile>
    <!-- The benchmark's rival. -->
    <profile>
      <id>sink</id>
      <properties>
        <!-- To read a message, later converters ask for what the registry's version does not have. -->
        <apicurio.version>2.1.5.Final</apicurio.version>
      </properties>
      <dependencies>
        <dependency>
          <groupId>io.debezium</groupId>
          <artifactId>debezium-connector-jdbc</artifactId>
          <version>3.6.0.Final</version>
          <exclusions>
            <!-- It asks for Hibernate 7.2.6, whose connection pool could not be fetched. -->
            <exclusion>
              <groupId>org.hibernate</groupId>
              <artifactId>*</artifactId>
            </exclusion>
          </exclusions>
        </dependency>
        <dependency>
          <groupId>org.hibernate.orm</groupId>
          <artifactId>hibernate-core</artifactId>
          <version>7.2.19.Final</version>
        </dependency>
        <dependency>
          <groupId>org.hibernate.orm</groupId>
          <artifactId>hibernate-agroal</artifactId>
          <version>7.2.19.Final</version>
        </dependency>
      </dependencies>
    </profile>
  </profiles>

  <!-- Dependencies name these. Nothing is to be fetched from them. -->
  <repositories>
    <repository>
      <id>confluent</id>
      <url>file:///dev/null</url>
      <releases><enabled>false</enabled></releases>
      <snapshots><enabled>false</enabled></snapshots>
    </repository>
  </repositories>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>2.8</version>
        <configuration>
          <includeScope>runtime</includeScope>
          <outputDirectory>${into}</outputDirectory>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
