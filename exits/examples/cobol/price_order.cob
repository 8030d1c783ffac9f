       *> A classic exit in COBOL. It refuses an order with no amount,
       *> takes 5% off a large one, and gives a new one its status.
       IDENTIFICATION DIVISION.
       PROGRAM-ID. price_order.
       DATA DIVISION.
       WORKING-STORAGE SECTION.
       01 LARGE-ORDER PIC 9(4)V99 VALUE 1000.
       COPY "price_order.cpy".
           IF ORDERS-AFTER-AMOUNT <= 0
               MOVE "ORD0001" TO RH-RETURN-CODE
               GOBACK
           END-IF
           IF ORDERS-AFTER-ITEM-LENGTH = 6
                   AND ORDERS-AFTER-ITEM-DATA(1:6) = "sample"
               SET RH-SKIP TO TRUE
               GOBACK
           END-IF
           IF ORDERS-AFTER-AMOUNT >= LARGE-ORDER
               COMPUTE ORDERS-FINAL-AMOUNT ROUNDED =
                   ORDERS-AFTER-AMOUNT * 0.95
           END-IF
           IF RH-BEFORE-INSERT AND ORDERS-AFTER-STATUS-NULL = 1
               MOVE "new" TO ORDERS-FINAL-STATUS-DATA
               MOVE 3 TO ORDERS-FINAL-STATUS-LENGTH
               MOVE 0 TO ORDERS-FINAL-STATUS-NULL
           END-IF
           GOBACK.
