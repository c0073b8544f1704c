<script setup>
const count = ref(0);
onMounted(() => (count.value = 1));
</script>

<template>
  <button @click="count++">Count is {{ count }}</button>
</template>
