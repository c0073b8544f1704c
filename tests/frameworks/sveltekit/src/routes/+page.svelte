<script>
  import { enhance } from "$app/forms";
  import { onMount } from "svelte";

  let { data, form } = $props();
  let state = $state("Rendered");
  onMount(() => (state = "Hydrated"));
</script>

<h1>{state}</h1>
<p>{data.left} of {data.of} left</p>
<a href="/?of=coffee">Coffee</a>
<img alt="Logo" src="http://localhost:8000/logo.svg" />
<form method="post" use:enhance><button name="item" value="cups">Order cups</button></form>
<form method="post"><button name="item" value="pots">Order pots</button></form>
{#if form}<p>Ordered {form.ordered}</p>{/if}
